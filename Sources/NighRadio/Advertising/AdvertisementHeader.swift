import NighCore
import NighCrypto
import NighWire

/// Names an advertisement in a header or a goodbye.
package struct AdvertisementHash: Hashable, Sendable {
    static let length = 4

    package let bytes: [UInt8]

    package init(of advertisement: [UInt8]) {
        // Making a `Service` has shown that SHA-256 works.
        let digest = (try? Digest.sha256(advertisement)) ?? Array(repeating: 0, count: Self.length)
        bytes = Array(digest.prefix(Self.length))
    }

    init(from reader: inout ByteReader) throws(WireError) {
        bytes = try reader.take(Self.length).array
    }
}

/// What fits in a legacy advertising packet: a hint that the device is worth connecting to.
package struct AdvertisementHeader: Hashable, Sendable {
    private static let version: UInt8 = 2
    private static let extendedFlag: UInt8 = 0x10
    private static let shortestLength = 1 + BloomFilter.length + AdvertisementHash.length

    /// Whether the whole advertisement is on the air too.
    package var hasExtended = false
    package var slotCount: UInt8 = 1
    package var services: BloomFilter
    /// Changes whenever a slot does.
    package var hash: AdvertisementHash
    package var psm: UInt16?

    package init(services: BloomFilter, hash: AdvertisementHash, psm: UInt16?) {
        self.services = services
        self.hash = hash
        self.psm = psm
    }

    /// Also takes base64, which Apple's devices put in their name for lack of service data.
    package init(decoding data: [UInt8]) throws(WireError) {
        var reader: ByteReader
        if let decoded = Base64URL.decode(data), decoded.count >= Self.shortestLength {
            reader = ByteReader(Bytes(decoded))
        } else if data.count == Self.shortestLength || data.count == Self.shortestLength + 2 {
            reader = ByteReader(Bytes(data))
        } else {
            throw .malformed("length")
        }
        let first = try reader.byte()
        guard first >> 5 == Self.version else { throw .malformed("version") }
        hasExtended = first & Self.extendedFlag != 0
        slotCount = first & 0x0f
        services = BloomFilter(bytes: try reader.take(BloomFilter.length).array)
        hash = try AdvertisementHash(from: &reader)
        psm = reader.remaining >= 2 ? try reader.psm() : nil
    }

    package var encoded: [UInt8] {
        let first = Self.version << 5 | (hasExtended ? Self.extendedFlag : 0) | slotCount & 0x0f
        return [first] + services.bytes + hash.bytes + (psm ?? 0).bigEndianBytes
    }
}

extension ByteReader {
    /// Zero stands for none.
    mutating func psm() throws(WireError) -> UInt16? {
        let psm = try bigEndian(UInt16.self)
        return psm == 0 ? nil : psm
    }
}
