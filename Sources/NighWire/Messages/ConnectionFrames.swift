import NighCore

/// A medium as the protocol numbers it.
package enum WireMedium: Int32, Sendable {
    case bluetooth = 2
    case hotspot, ble, lan, wifiAware, nfc, wifiDirect, webRTC, bleL2CAP, usb, webRTCNonCellular
    case awdl
}

/// The first frame, from the side that dials.
package struct ConnectionRequestFrame: ProtobufMessage {
    package var endpointID: Bytes?
    package var endpointName: Bytes?
    /// Settles simultaneous requests: the higher wins.
    package var nonce: Int32?
    /// Those that the sender could upgrade to.
    package var mediums: [WireMedium] = []
    /// Overrides `endpointName`.
    package var endpointInfo: Bytes?
    package var keepAliveIntervalMillis: Int32?
    package var keepAliveTimeoutMillis: Int32?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &endpointID)
        case 2: field.read(into: &endpointName)
        case 4: field.read(into: &nonce)
        case 5: try field.append(to: &mediums)
        case 6: field.read(into: &endpointInfo)
        case 8: field.read(into: &keepAliveIntervalMillis)
        case 9: field.read(into: &keepAliveTimeoutMillis)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, endpointID)
        writer.write(2, endpointName)
        writer.write(4, nonce)
        for medium in mediums { writer.write(5, medium) }
        writer.write(6, endpointInfo)
        writer.write(8, keepAliveIntervalMillis)
        writer.write(9, keepAliveTimeoutMillis)
    }
}

/// One side's decision, after the handshake.
package struct ConnectionResponseFrame: ProtobufMessage {
    package enum Response: Int32, Sendable {
        case unknown
        case accept
        case reject
    }

    /// Counts only if `response` is absent; 0 accepts.
    package var status: Int32?
    package var response: Response?
    package var osInfo: OSInfo?
    package var multiplexSocketBitmask: Int32?
    package var safeToDisconnectVersion: Int32?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &status)
        case 3: field.read(into: &response)
        case 4: try field.read(into: &osInfo)
        case 5: field.read(into: &multiplexSocketBitmask)
        case 7: field.read(into: &safeToDisconnectVersion)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, status)
        writer.write(3, response)
        writer.write(4, osInfo)
        writer.write(5, multiplexSocketBitmask)
        writer.write(7, safeToDisconnectVersion)
    }
}

package struct OSInfo: ProtobufMessage {
    package enum Kind: Int32, Sendable {
        case unknown
        case android
        case chromeOS
        case windows
        case apple
        case linux = 100
    }

    package var type: Kind?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        if field.number == 1 { field.read(into: &type) }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, type)
    }
}

package struct KeepAliveFrame: ProtobufMessage {
    package var ack: Bool?
    package var sequenceNumber: UInt32?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &ack)
        case 2: field.read(into: &sequenceNumber)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, ack)
        writer.write(2, sequenceNumber)
    }
}

package struct DisconnectionFrame: ProtobufMessage {
    package var requestSafeToDisconnect: Bool?
    package var ackSafeToDisconnect: Bool?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &requestSafeToDisconnect)
        case 2: field.read(into: &ackSafeToDisconnect)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, requestSafeToDisconnect)
        writer.write(2, ackSafeToDisconnect)
    }
}
