import NighCore
import NighWire

/// Says that advertisements have stopped. Google's engine calls it "instant on lost".
package struct Goodbye: Equatable, Sendable {
    /// How long Google's engine keeps one on the air.
    package static let airTime = Duration.seconds(2)
    private static let typeAndVersion: UInt8 = 0x11
    private static let reservedBit: UInt8 = 0x08

    package private(set) var hashes: [AdvertisementHash] = []

    package init(_ hash: AdvertisementHash) { hashes = [hash] }

    package init(decoding data: [UInt8]) throws(WireError) {
        var reader = ByteReader(Bytes(data))
        guard try reader.byte() & ~Self.reservedBit == Self.typeAndVersion else {
            throw .malformed("type")
        }
        for _ in 0..<(try reader.byte() & 7) { hashes.append(try AdvertisementHash(from: &reader)) }
        guard reader.isAtEnd else { throw .malformed("length") }
    }

    package var encoded: [UInt8] {
        [Self.typeAndVersion, UInt8(hashes.count)] + hashes.flatMap(\.bytes)
    }
}
