import Glibc

/// An open file descriptor, closed when the last reference to it goes.
package final class Descriptor: Sendable {
    package let raw: Int32

    /// Owns what `open` returns, which must be close-on-exec.
    package init(_ open: () -> Int32) throws(Errno) { raw = try systemCall(open) }

    package convenience init(duplicating other: Int32) throws(Errno) {
        try self.init { fcntl(other, F_DUPFD_CLOEXEC, 3) }
    }

    deinit { close(raw) }

    package func status() throws(Errno) -> stat {
        var status = stat()
        try systemCall { fstat(raw, &status) }
        return status
    }
}

extension stat {
    /// One of the `S_IF…` values.
    package var fileType: mode_t { st_mode & S_IFMT }
}
