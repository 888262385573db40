import CNet
import Glibc
import NighCore
import NighSystem

/// Sees a closed connection's last bytes off. The kernel answers input to a closed socket with a
/// reset and drops what it has not yet sent, so input is discarded here until all has arrived.
final class Linger {
    private static let limit = Duration.seconds(10)
    /// Nothing signals an acknowledgement.
    private static let pollTime = Duration.milliseconds(100)
    private static let discardSize = 16 << 20

    private let socket: Descriptor
    private let scheduler: Scheduler
    private let end: Instant
    private var watch: Watch?
    private lazy var alarm = Alarm(on: scheduler) { [weak self] in self?.check() }

    private init(_ socket: Descriptor, scheduler: Scheduler) {
        self.socket = socket
        self.scheduler = scheduler
        end = scheduler.now + Self.limit
    }

    static func close(_ socket: Descriptor, loop: EventLoop) {
        shutdown(socket.raw, Int32(SHUT_WR))
        let linger = Linger(socket, scheduler: loop.scheduler)
        linger.watch = try? loop.watch(socket, for: .read) { _ in linger.check() }
        linger.check()
    }

    private func check() {
        // With MSG_TRUNC, TCP drops the bytes without copying them.
        let count = recv(socket.raw, nil, Self.discardSize, Int32(MSG_TRUNC))
        let maySendMore = count > 0 || count < 0 && errno == EAGAIN
        if maySendMore, watch != nil, cnet_outstanding_bytes(socket.raw) > 1, scheduler.now < end {
            return alarm.set(after: Self.pollTime)
        }
        socket.shutDown()
        alarm.cancel()
        watch.take()?.cancel()
    }
}
