import NighCore

/// The envelope of every frame of a connection but the three of UKEY2.
package struct OfflineFrame: ProtobufMessage {
    package var version: Int32?
    package var v1: V1Frame?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &version)
        case 2: try field.read(into: &v1)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, version)
        writer.write(2, v1)
    }
}

/// A type and its body. A type that nigh does not handle reads as absent.
package struct V1Frame: ProtobufMessage {
    package enum Kind: Int32, Sendable {
        case request = 1
        case response
        case transfer
        case upgrade
        case keepAlive
        case disconnection
    }

    package var type: Kind?
    package var request: ConnectionRequestFrame?
    package var response: ConnectionResponseFrame?
    package var transfer: PayloadTransferFrame?
    package var upgrade: UpgradeFrame?
    package var keepAlive: KeepAliveFrame?
    package var disconnection: DisconnectionFrame?
    /// An `ExtensionFrame`. It is rare, and unpacked would make every frame larger.
    package var nigh: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &type)
        case 2: try field.read(into: &request)
        case 3: try field.read(into: &response)
        case 4: try field.read(into: &transfer)
        case 5: try field.read(into: &upgrade)
        case 6: try field.read(into: &keepAlive)
        case 7: try field.read(into: &disconnection)
        case HandshakeExtension.fieldNumber: field.read(into: &nigh)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, type)
        writer.write(2, request)
        writer.write(3, response)
        writer.write(4, transfer)
        writer.write(5, upgrade)
        writer.write(6, keepAlive)
        writer.write(7, disconnection)
        writer.write(HandshakeExtension.fieldNumber, nigh)
    }
}
