import CLinux
import Glibc
import NighCore

/// A descriptor that is readable while the flag is raised.
package struct Flag: Sendable {
    package let descriptor: Descriptor

    package init() throws(Errno) {
        descriptor = try Descriptor { eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK)) }
    }

    package func raise() { eventfd_write(descriptor.raw, 1) }

    package func lower() {
        var count: eventfd_t = 0
        eventfd_read(descriptor.raw, &count)
    }

    /// Returns when the flag is raised, the timeout (if any) passes, or a signal arrives.
    package func wait(timeout: Duration?) {
        var request = pollfd(fd: descriptor.raw, events: Int16(POLLIN), revents: 0)
        poll(&request, 1, timeout.map { Int32(clamping: max($0.wholeMilliseconds, 0)) } ?? -1)
    }
}
