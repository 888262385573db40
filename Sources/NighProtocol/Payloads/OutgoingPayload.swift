import NighCore
import NighWire

/// What a payload is, as far as admitting it to a queue goes.
package enum PayloadShape {
    case message(length: Int)
    case file(PayloadPath, holdsDescriptor: Bool)
    case stream

    var kind: PayloadKind {
        switch self {
        case .message: .bytes
        case .file: .file
        case .stream: .stream
        }
    }
}

/// One payload on its way to one peer, cut into chunks.
final class OutgoingPayload {
    enum Step {
        case frame(Frame)
        case wait
        case failed(NighError)
    }

    let id: PayloadID
    let shape: PayloadShape
    private(set) var header = PayloadHeader()
    private(set) var offset: Int64 = 0
    /// The last chunk is made, so it is too late to cancel.
    private(set) var isFullyChunked = false
    private(set) var isEnded = false
    /// Bytes that the link has taken.
    var written: UInt64 = 0
    var lastReport: Instant?

    private var source: (any PayloadSource)?
    private var block: Bytes
    private var index: Int32 = 0

    /// Whether the peer will hear of it.
    var hasStarted: Bool { offset > 0 }
    var total: UInt64? { header.totalSize.flatMap(UInt64.init(exactly:)) }

    init(id: PayloadID, shape: PayloadShape, message: Bytes, source: (any PayloadSource)?) {
        self.id = id
        self.shape = shape
        self.source = source
        block = message
        header.id = Int64(truncatingIfNeeded: id.rawValue)
        switch shape {
        case .message(let length):
            header.type = .bytes
            header.totalSize = Int64(length)
        case .stream:
            header.type = .stream
            header.totalSize = -1
        case .file(let path, _):
            header.type = .file
            header.fileName = Bytes(Array(path.name.utf8))
            header.parentFolder = Bytes(Array(path.folder.utf8))
        }
    }

    /// Data chunks are never empty and the last never has data: Google's receivers need both.
    /// Only for a nigh peer may `endsWithData` save a message its second frame.
    func nextChunk(atMost chunkSize: Int, endsWithData: Bool) -> Step {
        if block.isEmpty, let source {
            switch source.next() {
            case .data(let bytes): block = bytes
            case .end: break
            case .wait: return .wait
            case .failed(let error): return .failed(error)
            }
            if let attributes = source.attributes, shape.kind == .file {
                header.totalSize = attributes.size
                header.modifiedMillis = attributes.modifiedMilliseconds
            }
        }
        let body = block.taking(chunkSize)
        isFullyChunked = body.isEmpty || (endsWithData && shape.kind == .bytes)
        let frame = Frame.chunk(
            of: header, offset: offset, index: index, body: body, isLast: isFullyChunked)
        block = block.dropping(body.count)
        offset += Int64(body.count)
        index &+= 1
        return .frame(frame)
    }

    func end() {
        isEnded = true
        block = Bytes()
        source.take()?.close()
    }
}
