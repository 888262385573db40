import NighCore
import NighWire

/// What stands for a service ID in Bluetooth packets: the start of its SHA-256.
package struct ServiceHash: Hashable, Sendable {
    static let length = 3

    package let bytes: [UInt8]

    package init(_ service: Service) { bytes = Array(service.hash.prefix(Self.length)) }

    init(from reader: inout ByteReader) throws(WireError) {
        bytes = try reader.take(Self.length).array
    }
}

extension Strategy {
    private static let version: UInt8 = 1

    /// The first byte of a device name or an endpoint advertisement.
    var versionedByte: UInt8 { Self.version << 5 | rawValue }

    init(from reader: inout ByteReader) throws(WireError) {
        let byte = try reader.byte()
        guard byte >> 5 == Self.version else { throw .malformed("version") }
        guard let strategy = Strategy(rawValue: byte & 0x1f) else { throw .malformed("strategy") }
        self = strategy
    }
}

extension EndpointID {
    init(from reader: inout ByteReader) throws(WireError) {
        guard let endpoint = EndpointID(try reader.take(Self.length)) else { throw .truncated }
        self = endpoint
    }
}

extension FixedWidthInteger {
    var bigEndianBytes: [UInt8] { withUnsafeBytes(of: bigEndian) { Array($0) } }
}
