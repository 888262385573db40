import CLinux
import Glibc
import NighCore
import NighSystem

/// nigh's own copy of a descriptor that the application gave for a stream or a destination.
///
/// A pipe, socket or terminal must not block the loop. O_NONBLOCK is shared by all duplicates,
/// though, and setting it would surprise whoever else uses them, so that is the last resort, and
/// lasts for one call at a time.
package final class StreamHandle {
    let descriptor: Descriptor
    private let isSocket: Bool
    private var mayBlock = false

    package init(duplicating fd: Int32, to use: Readiness) throws(NighError) {
        let duplicate = try Descriptor.duplicate(fd, to: use)
        let type = try attempting("use descriptor \(fd)", duplicate.status).fileType
        guard type != S_IFDIR else {
            throw NighError(
                .invalidArgument, "descriptor \(fd) is a directory; give a pipe or a file")
        }
        isSocket = type == S_IFSOCK
        // A pipe's usual 64 KiB would cost a switch between the two processes for each.
        if type == S_IFIFO { clinux_grow_pipe(duplicate.raw, Int32(2 * Storage.blockSize)) }
        let mode = (use == .read ? O_RDONLY : O_WRONLY) | O_NONBLOCK | O_CLOEXEC | O_NOCTTY
        // Opening a terminal's master side anew would make another terminal.
        if type == S_IFIFO
            || (isatty(duplicate.raw) == 1 && clinux_is_pty_master(duplicate.raw) == 0),
            let own = try? Descriptor({ open("/proc/self/fd/\(duplicate.raw)", mode) })
        {
            descriptor = own
            return
        }
        descriptor = duplicate
        mayBlock = ![S_IFSOCK, S_IFREG, S_IFBLK].contains(type)
    }

    /// Empty at the end, and nil if it would block.
    func read(from pool: BufferPool) throws(NighError) -> Bytes? {
        let buffer = pool.buffer(atLeast: Storage.blockSize)
        let start = buffer.memory.baseAddress
        let count = try unlessBlocked("read the stream") {
            isSocket
                ? recv(descriptor.raw, start, Storage.blockSize, Int32(MSG_DONTWAIT))
                : Glibc.read(descriptor.raw, start, Storage.blockSize)
        }
        guard let count else { return nil }
        let bytes = Bytes(buffer, 0..<count)
        // A trickle must not pin a whole block for each few bytes.
        return count < Storage.blockSize / 16 ? bytes.withUnsafeBytes(Bytes.init(copying:)) : bytes
    }

    /// Returns how much was taken, or nil if it would block. Call it only on nigh's own threads,
    /// where SIGPIPE is blocked.
    func write(_ bytes: Bytes) throws(NighError) -> Int? {
        try unlessBlocked("write to the descriptor") {
            bytes.withUnsafeBytes {
                isSocket
                    ? send(descriptor.raw, $0.baseAddress, $0.count, Int32(MSG_DONTWAIT))
                    : Glibc.write(descriptor.raw, $0.baseAddress, $0.count)
            }
        }
    }

    private func unlessBlocked(_ action: String, _ call: () -> Int) throws(NighError) -> Int? {
        let flags = mayBlock ? fcntl(descriptor.raw, F_GETFL) : O_NONBLOCK
        let isBlocking = flags & O_NONBLOCK == 0
        if isBlocking { _ = fcntl(descriptor.raw, F_SETFL, flags | O_NONBLOCK) }
        defer { if isBlocking { _ = fcntl(descriptor.raw, F_SETFL, flags) } }
        do {
            return try systemCall(call)
        } catch {
            if error.code == EAGAIN { return nil }
            throw error.explaining("cannot \(action)")
        }
    }
}

extension Descriptor {
    /// A duplicate of the application's descriptor, which must be open for `use`.
    static func duplicate(_ fd: Int32, to use: Readiness) throws(NighError) -> Descriptor {
        let duplicate = try attempting("use descriptor \(fd)") { () throws(Errno) in
            try Descriptor(duplicating: fd)
        }
        guard fcntl(duplicate.raw, F_GETFL) & O_ACCMODE != (use == .read ? O_WRONLY : O_RDONLY)
        else {
            let purpose = use == .read ? "reading" : "writing"
            throw NighError(.invalidArgument, "descriptor \(fd) is not open for \(purpose)")
        }
        return duplicate
    }

    /// For a descriptor that blocks.
    func writeAll(_ bytes: Bytes) throws(Errno) {
        var rest = bytes
        while !rest.isEmpty {
            let count = try systemCall {
                rest.withUnsafeBytes { write(raw, $0.baseAddress, $0.count) }
            }
            guard count > 0 else { throw Errno(EIO) }
            rest = rest.dropping(count)
        }
    }

    /// Waits for the disk. What cannot be synced, such as /dev/null, passes.
    func sync() throws(Errno) {
        do { try systemCall { fsync(raw) } } catch { if error.code != EINVAL { throw error } }
    }
}

/// Reads a stream that cannot be polled, from where it stands.
struct StreamReader: BlockReader {
    private let stream: StreamHandle
    private let pool: BufferPool

    init(_ stream: StreamHandle, pool: BufferPool) {
        self.stream = stream
        self.pool = pool
    }

    func read() throws(NighError) -> Block {
        guard let bytes = try stream.read(from: pool) else {
            throw NighError(.io, "the descriptor can be neither polled nor read; send from a pipe")
        }
        return Block(bytes: bytes, isLast: bytes.isEmpty, attributes: nil)
    }
}

/// Writes to a file that the application opened, from where it stands.
struct DescriptorWriter: BlockWriter {
    private let stream: StreamHandle

    init(_ stream: StreamHandle) { self.stream = stream }

    func write(_ bytes: Bytes) throws(NighError) {
        try attempting("write to the descriptor") { () throws(Errno) in
            try stream.descriptor.writeAll(bytes)
        }
    }

    func commit() throws(NighError) -> FilePath? {
        try attempting("sync the descriptor", stream.descriptor.sync)
        return nil
    }

    func discard() {}
}
