import NighCore

/// SplitMix64.
private struct SeededGenerator: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
        state &+= 0x9e37_79b9_7f4a_7c15
        var value = state
        value = (value ^ value >> 30) &* 0xbf58_476d_1ce4_e5b9
        value = (value ^ value >> 27) &* 0x94d0_49bb_1331_11eb
        return value ^ value >> 31
    }
}

extension Randomness {
    package convenience init(seed: Int) { self.init(SeededGenerator(state: UInt64(seed))) }

    /// `original` with a few bytes changed, added or removed.
    package func mutating(_ original: [UInt8]) -> [UInt8] {
        var bytes = original
        for _ in 0..<number(in: 1...3) where !bytes.isEmpty {
            let index = number(in: 0...bytes.count - 1)
            switch number(in: 0...3) {
            case 0: bytes.remove(at: index)
            case 1: bytes.insert(number(in: 0...255), at: index)
            case 2: bytes[index] = 0xff
            default: bytes[index] ^= 1 << number(in: 0...7)
            }
        }
        return bytes
    }
}
