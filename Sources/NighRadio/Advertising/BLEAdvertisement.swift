import NighCore
import NighWire

/// An endpoint and the way to it. The regular form is read from a GATT slot or sent as an
/// extended advertisement; the fast form fits in a legacy one.
package struct BLEAdvertisement: Equatable, Sendable {
    package static let tokenLength = 2
    /// Of the advertisement and of the socket. Version 1 of either is read too.
    private static let version: UInt8 = 2
    private static let fastFlag: UInt8 = 0x02
    private static let psmField: UInt8 = 0x01
    private static let instantConnectionField: UInt8 = 0x02

    package var endpoint: EndpointAdvertisement
    /// Random, so that a device that starts again is not taken for the one that said goodbye.
    package var token: UInt16?
    package var psm: UInt16?

    package init(_ endpoint: EndpointAdvertisement, token: UInt16, psm: UInt16?) {
        self.endpoint = endpoint
        self.token = token
        self.psm = psm
    }

    package init(decoding data: [UInt8]) throws(WireError) {
        var reader = ByteReader(Bytes(data))
        let first = try reader.byte()
        guard (1...Self.version).contains(first >> 5), (1...Self.version).contains(first >> 2 & 7)
        else { throw .malformed("version") }
        let isFast = first & Self.fastFlag != 0
        let service = isFast ? nil : try ServiceHash(from: &reader)
        let length = isFast ? UInt32(try reader.byte()) : try reader.bigEndian(UInt32.self)
        endpoint = try EndpointAdvertisement(decoding: try reader.take(length), isFast: isFast)
        guard endpoint.service == service else { throw .malformed("service hash") }
        guard reader.remaining >= Self.tokenLength else { return }
        token = try reader.bigEndian(UInt16.self)
        let fields = reader.isAtEnd ? 0 : try reader.byte()
        if fields & Self.psmField != 0 { psm = try reader.psm() }
        if fields & Self.instantConnectionField != 0 { _ = try reader.take(reader.byte()) }
    }

    package var encoded: [UInt8] {
        let inner = endpoint.encoded
        var bytes = [Self.version << 5 | Self.version << 2]
        if let service = endpoint.service {
            bytes += service.bytes + UInt32(inner.count).bigEndianBytes
        } else {
            bytes[0] |= Self.fastFlag
            bytes.append(UInt8(clamping: inner.count))
        }
        bytes += inner
        guard let token else { return bytes }
        bytes += token.bigEndianBytes
        if let psm { bytes += [Self.psmField] + psm.bigEndianBytes }
        return bytes
    }
}
