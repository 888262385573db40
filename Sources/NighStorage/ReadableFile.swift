import Glibc
import NighCore
import NighSystem

/// A regular file to send, checked when the application names it.
package enum ReadableFile: Sendable {
    /// Opened again when its turn comes, so that a long queue holds no descriptors.
    case path(FilePath)
    case descriptor(Descriptor)

    package init(at path: FilePath) throws(NighError) {
        self = .path(try path.absolute())
        _ = try open()
    }

    package init(duplicating fd: Int32) throws(NighError) {
        self = .descriptor(try Descriptor.duplicate(fd, to: .read))
        _ = try open()
    }

    package var holdsDescriptor: Bool {
        if case .descriptor = self { true } else { false }
    }

    var label: String {
        if case .path(let path) = self { path.quoted } else { "the descriptor" }
    }

    func open() throws(NighError) -> (Descriptor, FileAttributes) {
        let (descriptor, status) = try attempting("read \(label)") { () throws(Errno) in
            let descriptor =
                switch self {
                case .descriptor(let descriptor): descriptor
                case .path(let path):
                    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
                    try Descriptor {
                        Glibc.open(path.cString, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                    }
                }
            return (descriptor, try descriptor.status())
        }
        guard status.fileType == S_IFREG else {
            let advice = status.fileType == S_IFDIR ? "the files in it" : "it as a stream"
            throw NighError(.invalidArgument, "\(label) is not a regular file; send \(advice)")
        }
        var probe: UInt8 = 0
        guard status.st_size > 0 || pread(descriptor.raw, &probe, 1, 0) < 1 else {
            throw NighError(
                .invalidArgument,
                "\(label) has content but no size, as in /proc; copy it, or pipe it")
        }
        let modified =
            Duration.seconds(status.st_mtim.tv_sec) + .nanoseconds(status.st_mtim.tv_nsec)
        let attributes = FileAttributes(
            size: Int64(status.st_size), modifiedMilliseconds: modified.wholeMilliseconds)
        return (descriptor, attributes)
    }
}

/// Reads a whole file, at its own position, as long as it was when opened.
final class FileReader: BlockReader {
    private let file: ReadableFile
    private let promisedSize: UInt64?
    private let pool: BufferPool
    private var opened: (descriptor: Descriptor, attributes: FileAttributes)?
    private var offset: Int64 = 0

    init(_ file: ReadableFile, promisedSize: UInt64? = nil, pool: BufferPool) {
        self.promisedSize = promisedSize
        self.file = file
        self.pool = pool
    }

    func read() throws(NighError) -> Block {
        let (descriptor, attributes) = if let opened { opened } else { try file.open() }
        guard promisedSize.map({ $0 == attributes.size }) ?? true else {
            throw NighError(.io, "\(file.label) changed size after it was offered; send it again")
        }
        let wanted = Int(min(attributes.size - offset, Int64(Storage.blockSize)))
        let buffer = pool.buffer(atLeast: wanted)
        let count = try attempting("read \(file.label)") { () throws(Errno) in
            try systemCall {
                pread(descriptor.raw, buffer.memory.baseAddress, wanted, off_t(offset))
            }
        }
        guard count > 0 || wanted == 0 else {
            throw NighError(.io, "\(file.label) shrank while it was being sent; send it again")
        }
        offset += Int64(count)
        let isLast = offset == attributes.size
        opened = isLast ? nil : (descriptor, attributes)
        return Block(bytes: Bytes(buffer, 0..<count), isLast: isLast, attributes: attributes)
    }
}
