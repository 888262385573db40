import NighCore
import NighWire

/// What a BLE socket says about itself, in a packet that starts with `prefix`.
package struct SocketControlFrame: ProtobufMessage {
    /// Where a data packet has its service hash.
    static let prefix: [UInt8] = [0, 0, 0]
    static let socketVersion: Int32 = 2

    package enum Kind: Int32, Sendable {
        case introduction = 1
        case disconnection, acknowledgement

        /// The field that holds its body.
        var field: Int { Int(rawValue) + 1 }
    }

    /// The three kinds of body are alike on the wire.
    package struct Body: ProtobufMessage {
        package var service: Bytes?
        /// An introduction's socket version, or the size that is acknowledged.
        package var number: Int32?

        package init() {}

        package mutating func merge(_ field: ProtobufField) throws(WireError) {
            switch field.number {
            case 1: field.read(into: &service)
            case 2: field.read(into: &number)
            default: break
            }
        }

        package func write(to writer: inout ProtobufWriter) {
            writer.write(1, service)
            writer.write(2, number)
        }
    }

    package private(set) var kind: Kind?
    private var bodies: [Kind: Body] = [:]

    package var body: Body? { kind.flatMap { bodies[$0] } }
    package var packet: [UInt8] { Self.prefix + encoded.bytes.array }

    package init() {}

    package init(_ kind: Kind, service: ServiceHash, size: Int32? = nil) {
        var body = Body()
        body.service = Bytes(service.bytes)
        body.number = kind == .introduction ? Self.socketVersion : size
        self.kind = kind
        bodies[kind] = body
    }

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        if field.number == 1 {
            field.read(into: &kind)
        } else if let owner = Int32(exactly: field.number - 1).flatMap(Kind.init) {
            try field.read(into: &bodies[owner])
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, kind)
        if let kind { writer.write(kind.field, body) }
    }
}
