/// Lets each counter through once, unless it is far behind the highest (RFC 6479).
struct ReplayWindow {
    private static let wordCount: UInt64 = 17
    /// One word is always partly ahead of the highest counter.
    static let width = (wordCount - 1) * 64

    private var words = [UInt64](repeating: 0, count: Int(wordCount))
    private var highest: UInt64 = 0

    /// Call it only for an authentic datagram.
    mutating func admits(_ counter: UInt64) -> Bool {
        if counter > highest {
            for step in 0..<min(counter / 64 - highest / 64, Self.wordCount) {
                words[Int((highest / 64 + 1 + step) % Self.wordCount)] = 0
            }
            highest = counter
        }
        let (index, bit) = (Int(counter / 64 % Self.wordCount), UInt64(1) << (counter % 64))
        guard highest - counter < Self.width, words[index] & bit == 0 else { return false }
        words[index] |= bit
        return true
    }
}
