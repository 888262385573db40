import NighCore
import NighWire

/// A frame on its way out.
enum OutgoingFrame {
    case clear(EncodedMessage)
    case sealed(EncodedMessage, by: any RecordCipher)

    var message: EncodedMessage {
        switch self {
        case .clear(let message), .sealed(let message, _): message
        }
    }
}

/// Writes frames a batch at a time. They are sealed, and so numbered, only when their turn comes,
/// which lets an urgent frame overtake all but the batch in hand.
struct FrameWriter {
    private let pool: BufferPool
    private var unwritten = Bytes()

    var isIdle: Bool { unwritten.isEmpty }

    init(pool: BufferPool) { self.pool = pool }

    mutating func load(_ frames: [OutgoingFrame]) throws(ProtocolError) {
        precondition(isIdle)
        let buffer = pool.buffer(
            atLeast: frames.reduce(0) { $0 + lengthPrefix + $1.message.count + recordOverhead })
        var end = 0
        for frame in frames {
            let body = buffer[end + lengthPrefix..<buffer.capacity]
            let length: Int
            switch frame {
            case .clear(let message):
                message.copy(to: body)
                length = message.count
            case .sealed(let message, let cipher):
                length = try cipher.seal(message, into: body)
            }
            buffer.memory.storeBytes(
                of: UInt32(length).bigEndian, toByteOffset: end, as: UInt32.self)
            end += lengthPrefix + length
        }
        unwritten = Bytes(buffer, 0..<end)
    }

    /// Writes once.
    mutating func flush(to link: any Link) -> LinkResult {
        let result = unwritten.withUnsafeBytes { link.write($0) }
        if case .moved(let count) = result { unwritten = unwritten.dropping(count) }
        return result
    }
}
