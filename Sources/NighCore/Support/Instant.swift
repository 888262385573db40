/// A point on a clock that never goes back and keeps counting while the machine sleeps.
package struct Instant: Comparable, Hashable, Sendable {
    package let nanoseconds: Int64

    package init(nanoseconds: Int64) { self.nanoseconds = nanoseconds }

    package static func < (left: Instant, right: Instant) -> Bool {
        left.nanoseconds < right.nanoseconds
    }

    /// Saturates, so that no duration can trap.
    package static func + (instant: Instant, duration: Duration) -> Instant {
        let step = Int64(clamping: duration.attoseconds / 1_000_000_000)
        let (sum, overflow) = instant.nanoseconds.addingReportingOverflow(step)
        return Instant(nanoseconds: overflow ? (step > 0 ? .max : .min) : sum)
    }

    package static func - (later: Instant, earlier: Instant) -> Duration {
        .nanoseconds(later.nanoseconds) - .nanoseconds(earlier.nanoseconds)
    }
}

extension Duration {
    package var wholeMilliseconds: Int64 {
        Int64(clamping: attoseconds / 1_000_000_000_000_000)
    }

    /// The duration as a message would give it: "30 s" or "1500 ms".
    package var spoken: String {
        wholeMilliseconds % 1000 == 0 ? "\(wholeMilliseconds / 1000) s" : "\(wholeMilliseconds) ms"
    }
}

extension Comparable {
    @inlinable package func clamped(to range: ClosedRange<Self>) -> Self {
        min(max(self, range.lowerBound), range.upperBound)
    }
}
