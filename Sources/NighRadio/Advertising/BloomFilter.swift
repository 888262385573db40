/// The service IDs that a header may stand for, in 80 bits.
package struct BloomFilter: Hashable, Sendable {
    static let length = 10
    private static let bitsPerEntry: UInt32 = 5

    package let bytes: [UInt8]

    init(bytes: [UInt8]) { self.bytes = bytes }

    package init(of entries: [[UInt8]]) {
        var bytes = [UInt8](repeating: 0, count: Self.length)
        for hash in entries.map(Murmur3.firstWord) {
            let (start, step) = (UInt32(truncatingIfNeeded: hash), UInt32(hash >> 32))
            for round in 1...Self.bitsPerEntry {
                // Java's way to a positive number: invert it if it is negative.
                let sum = Int32(bitPattern: start &+ round &* step)
                let position = Int(sum < 0 ? ~sum : sum) % (8 * Self.length)
                bytes[position / 8] |= 1 << (position % 8)
            }
        }
        self.bytes = bytes
    }

    package func mayInclude(_ other: BloomFilter) -> Bool {
        zip(bytes, other.bytes).allSatisfy { $0 & $1 == $1 }
    }
}

/// MurmurHash3 in its x64 128-bit form, with seed 0. It is not cryptographic.
enum Murmur3 {
    private static let first: UInt64 = 0x87c3_7b91_1142_53d5
    private static let second: UInt64 = 0x4cf5_ad43_2745_937f

    /// The first half of the hash, which is all that the filter uses.
    static func firstWord(of data: [UInt8]) -> UInt64 {
        var (low, high): (UInt64, UInt64) = (0, 0)
        func word(at offset: Int) -> UInt64 {
            data.dropFirst(offset).prefix(8).reversed().reduce(0) { $0 << 8 | UInt64($1) }
        }
        // A missing word scrambles to zero, so the tail is a block without the mixing.
        for offset in stride(from: 0, to: data.count, by: 16) {
            let isWhole = offset + 16 <= data.count
            low ^= rotate(word(at: offset) &* first, by: 31) &* second
            if isWhole { low = (rotate(low, by: 27) &+ high) &* 5 &+ 0x52dc_e729 }
            high ^= rotate(word(at: offset + 8) &* second, by: 33) &* first
            if isWhole { high = (rotate(high, by: 31) &+ low) &* 5 &+ 0x3849_5ab5 }
        }
        low ^= UInt64(data.count)
        high ^= UInt64(data.count)
        low &+= high
        high &+= low
        return avalanche(low) &+ avalanche(high)
    }

    private static func rotate(_ word: UInt64, by count: UInt64) -> UInt64 {
        word << count | word >> (64 - count)
    }

    private static func avalanche(_ word: UInt64) -> UInt64 {
        var word = (word ^ word >> 33) &* 0xff51_afd7_ed55_8ccd
        word = (word ^ word >> 33) &* 0xc4ce_b9fe_1a85_ec53
        return word ^ word >> 33
    }
}
