import NighCore
import NighWire

/// One step of a Quick Share session. Each travels as a bytes payload.
enum ShareFrame: Equatable {
    /// `Introduction`, still encoded: it may be large, and is read only when it is expected.
    case introduction(Bytes)
    case response(ResponseStatus?)
    case keyEncryption(KeyEncryption)
    case keyResult(KeyStatus?)
    case cancel
    /// nigh's own. One `Fate` for each item.
    case receipt(Bytes)

    /// The number of nigh's frame type, and of its fields in Google's messages.
    static let extensionNumber = HandshakeExtension.fieldNumber

    /// Nil for a version or type that nigh does not know.
    init?(decoding bytes: Bytes) throws(WireError) {
        let envelope = try Tagged(decoding: bytes)
        guard envelope.tag == 1, let content = envelope.parts[2] else { return nil }
        let frame = try Tagged(decoding: content)
        func body(_ number: Int) -> Bytes { frame.parts[number] ?? Bytes() }
        switch frame.tag.map(Int.init) {
        case 1: self = .introduction(body(2))
        case 2: self = .response(try Tagged(decoding: body(3)).tag.flatMap(ResponseStatus.init))
        case 3: self = .keyEncryption(try KeyEncryption(decoding: body(4)))
        case 4: self = .keyResult(try Tagged(decoding: body(5)).tag.flatMap(KeyStatus.init))
        case 6: self = .cancel
        case Self.extensionNumber:
            self = .receipt(try Tagged(decoding: body(Self.extensionNumber)).parts[2] ?? Bytes())
        default: return nil
        }
    }

    var encoded: Bytes {
        let own = Self.extensionNumber
        let frame =
            switch self {
            case .introduction(let body): Tagged(1, [2: body])
            case .response(let status): Tagged(2, [3: Tagged(status?.rawValue).bytes])
            case .keyEncryption(let body): Tagged(3, [4: body.encoded.bytes])
            case .keyResult(let status): Tagged(4, [5: Tagged(status?.rawValue).bytes])
            case .cancel: Tagged(6)
            case .receipt(let fates): Tagged(Int32(own), [own: Tagged(nil, [2: fates]).bytes])
            }
        return Tagged(1, [2: frame.bytes]).bytes
    }
}

enum ResponseStatus: Int32 {
    case accept = 1
    case reject, noSpace, unsupported, timedOut
}

enum KeyStatus: Int32 {
    case success = 1
    case fail, unable
}

/// What became of one item at the receiver.
enum Fate: UInt8 {
    case stored = 1
    case missing, noSpace, failed
}

/// A proof of being a contact. Without an account it is random, and proves nothing.
struct KeyEncryption: ProtobufMessage {
    var signedData: Bytes?
    var secretIDHash: Bytes?
    var qrHandshake: Bytes?

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &signedData)
        case 2: field.read(into: &secretIDHash)
        case 4: field.read(into: &qrHandshake)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, signedData)
        writer.write(2, secretIDHash)
        writer.write(4, qrHandshake)
    }
}

/// The shape of the envelopes and of the small bodies: a number in field 1, and parts after it.
private struct Tagged: ProtobufMessage {
    var tag: Int32?
    var parts: [Int: Bytes] = [:]

    var bytes: Bytes { encoded.bytes }

    init() {}

    init(_ tag: Int32?, _ parts: [Int: Bytes] = [:]) {
        self.tag = tag
        self.parts = parts
    }

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &tag)
        case 2...5, ShareFrame.extensionNumber: field.read(into: &parts[field.number])
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, tag)
        for number in parts.keys.sorted() { writer.write(number, parts[number]) }
    }
}
