import NighCore

/// Sizes frames to the speed at which the peer acknowledges them. Small ones let a keep-alive or
/// a message through on a slow link; large ones spare a fast one their cost.
struct Pace {
    /// With its framing, the largest fills four SDUs.
    private static let chunkSizes = (2 << 10)...((32 << 10) - 256)
    private static let frameTime = Duration.milliseconds(200)

    private(set) var chunkSize = 4 << 10
    private var start: Instant?
    private var acknowledged = 0

    /// Enough to keep the link busy. The largest still fits the receiver's socket.
    var window: Int { max(Receipts.window, 3 * chunkSize) }

    mutating func add(_ size: Int) { acknowledged += size }

    mutating func measure(now: Instant) {
        guard let start else {
            self.start = now
            return
        }
        let elapsed = now - start
        guard acknowledged >= (elapsed < Self.frameTime ? 2 * chunkSize : 1) else { return }
        // A reader that resumes acknowledges a window at once, so growth is limited.
        let fitting = Double(acknowledged) * (Self.frameTime / max(elapsed, .milliseconds(1)))
        chunkSize = Int(min(fitting, Double(2 * chunkSize))).clamped(to: Self.chunkSizes)
        (self.start, acknowledged) = (now, 0)
    }
}
