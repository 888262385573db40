import NighCore

/// Counts a batch's bytes and final results.
struct Tally {
    var total: UInt64 = 0
    var itemCount = 0
    /// Those whose every byte has moved.
    var itemsMoved = 0
    private(set) var bytesDone: UInt64 = 0
    private(set) var succeeded = 0
    private(set) var failed = 0
    private(set) var firstError: NighError?

    /// How far each open payload has got.
    private var partial: [PayloadID: UInt64] = [:]

    var progress: ShareProgress {
        ShareProgress(done: bytesDone, total: total, itemsDone: itemsMoved, itemCount: itemCount)
    }

    /// For a batch that ran to its end. Nil if every item succeeded.
    var verdict: Verdict? {
        guard let firstError else { return nil }
        guard failed + succeeded > 1 else { return Verdict(.failed, error: firstError) }
        let message =
            "\(failed) of \((failed + succeeded).items) failed; the first: \(firstError)"
        return Verdict(
            succeeded > 0 ? .partlyDone : .failed, error: NighError(firstError.code, message))
    }

    mutating func advance(_ payload: PayloadID, to done: UInt64, isFinal: Bool = false) {
        bytesDone += done - min(partial[payload] ?? 0, done)
        partial[payload] = isFinal ? nil : done
    }

    mutating func count(_ error: NighError?) {
        if error == nil { succeeded += 1 } else { failed += 1 }
        firstError = firstError ?? error
    }
}
