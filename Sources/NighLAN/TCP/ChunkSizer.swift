import NighCore

/// Picks a chunk size of about 5 ms of a link's measured speed.
///
/// It goes by the bytes acknowledged over time and grows one step at a time. The kernel's own rate
/// would take a shaper's first burst for the link's speed, and one 512 KiB frame holds a
/// 64 kbit/s link for a minute.
package struct ChunkSizer {
    package static let range = 4 << 10...512 << 10
    private static let chunkTime = Duration.milliseconds(5)
    /// A measurement ends after this many chunks, or else after this long.
    private static let chunksPerSample = 4
    private static let sampleTime = Duration.milliseconds(250)

    package private(set) var size = range.lowerBound
    private var start: Instant
    private var acknowledgedAtStart: UInt64 = 0
    private var written = 0

    package init(now: Instant) { start = now }

    /// Counts `count` more bytes as written. It asks for the total that the peer has acknowledged
    /// only if a measurement may have ended.
    package mutating func update(written count: Int, now: Instant, acknowledged: () -> UInt64) {
        written &+= count
        let elapsed = now - start
        let sampleSize = Self.chunksPerSample * size
        guard written >= sampleSize || elapsed >= Self.sampleTime else { return }
        let total = acknowledged()
        let carried = Int(clamping: total &- acknowledgedAtStart)
        guard carried >= sampleSize || elapsed >= Self.sampleTime else { return }
        let ideal = Double(carried) * (Self.chunkTime / max(elapsed, .microseconds(1)))
        size = min(size * 2, Self.range.upperBound)
        while Double(size) > ideal, size > Self.range.lowerBound { size /= 2 }
        (start, acknowledgedAtStart, written) = (now, total, 0)
    }
}
