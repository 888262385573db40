import NighCore

/// A step in moving a connection to another medium.
package struct UpgradeFrame: ProtobufMessage {
    package enum Event: Int32, Sendable {
        case pathAvailable = 1
        case lastWrite
        case safeToClose
        case introduction
        case failure
        case introductionAck
        case pathRequest
    }

    package var event: Event?
    /// An `UpgradePath`. It is kept encoded, since declining an offer echoes it.
    package var path: Bytes?
    package var introduction: ClientIntroduction?
    /// nigh's own: shows that an introduction, or its acknowledgement, comes from the peer.
    package var proof: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &event)
        case 2: field.read(into: &path)
        case 3: try field.read(into: &introduction)
        case HandshakeExtension.fieldNumber: field.read(into: &proof)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, event)
        writer.write(2, path)
        writer.write(3, introduction)
        writer.write(HandshakeExtension.fieldNumber, proof)
    }
}

/// Where the host waits for the joiner.
package struct UpgradePath: ProtobufMessage {
    package var medium: WireMedium?
    package var lan: LANSocket?
    package var supportsIntroductionAck: Bool?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &medium)
        case 3: try field.read(into: &lan)
        case 9: field.read(into: &supportsIntroductionAck)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, medium)
        writer.write(3, lan)
        writer.write(9, supportsIntroductionAck)
    }
}

package struct LANSocket: ProtobufMessage {
    /// With `port`, one IPv4 address for peers that do not know `candidates`.
    package var ipAddress: Bytes?
    package var port: Int32?
    package var candidates: [ServiceAddress] = []

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &ipAddress)
        case 2: field.read(into: &port)
        case 3: try field.append(to: &candidates)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, ipAddress)
        writer.write(2, port)
        for candidate in candidates { writer.write(3, candidate) }
    }
}

package struct ServiceAddress: ProtobufMessage {
    package var ipAddress: Bytes?
    package var port: Int32?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &ipAddress)
        case 2: field.read(into: &port)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, ipAddress)
        writer.write(2, port)
    }
}

/// The joiner's first frame on the new link.
package struct ClientIntroduction: ProtobufMessage {
    package var endpointID: Bytes?
    package var supportsDisablingEncryption: Bool?
    /// The ID that it connected with, if it has taken another since.
    package var lastEndpointID: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &endpointID)
        case 2: field.read(into: &supportsDisablingEncryption)
        case 3: field.read(into: &lastEndpointID)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, endpointID)
        writer.write(2, supportsDisablingEncryption)
        writer.write(3, lastEndpointID)
    }
}
