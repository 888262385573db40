import NighCore
import NighLAN
import Testing

struct ChunkSizerTests {
    private struct Sender {
        var sizer = ChunkSizer(now: Instant(nanoseconds: 0))
        var now = Instant(nanoseconds: 0)
        var total = 0

        /// Sends whole chunks, `count` bytes or just over, and returns the largest.
        @discardableResult
        mutating func send(_ count: Int, bytesPerSecond: Int) -> Int {
            let end = total + count
            var largest = 0
            while total < end {
                let size = sizer.size
                largest = max(largest, size)
                total += size
                now = now + .seconds(size) / bytesPerSecond
                sizer.update(written: size, now: now) { [total] in UInt64(total) }
            }
            return largest
        }
    }

    @Test(arguments: [(8_000, 4), (2_000_000, 8), (12_500_000, 32), (1_000_000_000, 512)])
    func aChunkIsAboutFiveMilliseconds(bytesPerSecond: Int, kibibytes: Int) {
        var sender = Sender()
        #expect(sender.send(4 << 20, bytesPerSecond: bytesPerSecond) == kibibytes << 10)
        #expect(sender.sizer.size == kibibytes << 10)
    }

    @Test func aShapersBurstIsNotTakenForTheSpeed() {
        var sender = Sender()
        sender.send(64 << 10, bytesPerSecond: 1_000_000_000)
        #expect(sender.send(256 << 10, bytesPerSecond: 8_000) <= 16 << 10)
    }

    @Test func itShrinksWithinOneChunkWhenTheLinkSlows() {
        var sender = Sender()
        sender.send(4 << 20, bytesPerSecond: 1_000_000_000)
        sender.send(1, bytesPerSecond: 100_000)
        #expect(sender.sizer.size == 4 << 10)
    }
}
