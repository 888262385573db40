import NighCore

/// What the responders of all links remember together.
final class ClaimHistory {
    /// RFC 6762, section 8.1: after fifteen conflicts in ten seconds, wait five before probing.
    private static let conflictLimit = 15
    private static let conflictWindow = Duration.seconds(10)
    private static let conflictPause = Duration.seconds(5)
    /// Far longer than a packet could take to come back.
    private static let echoTime = Duration.seconds(60)

    private var conflicts: [Instant] = []
    private var isThrottled = false
    private var lastSent: [Record: Instant] = [:]
    private var nextSweep: Instant?

    func noteConflict(now: Instant) {
        conflicts = conflicts.suffix(Self.conflictLimit - 1).filter {
            now - $0 <= Self.conflictWindow
        }
        // The pause slows conflicts below the limit, so it lasts until they stop.
        isThrottled = conflicts.count + 1 >= Self.conflictLimit || isThrottled && !conflicts.isEmpty
        conflicts.append(now)
    }

    /// The time to probe, given the time wished for.
    func permittedProbe(at wish: Instant) -> Instant {
        guard isThrottled, let last = conflicts.last else { return wish }
        return max(wish, last + Self.conflictPause)
    }

    func noteSent(_ message: Message, now: Instant) {
        if nextSweep.map({ $0 <= now }) ?? true {
            lastSent = lastSent.filter { now - $0.value <= Self.echoTime }
            nextSweep = now + Self.echoTime
        }
        for timed in message.records { lastSent[timed.record] = now }
    }

    /// Whether this side sent the record lately. Packets loop back, and where two interfaces are
    /// on one network each hears the other's addresses under this side's names.
    func isEcho(_ record: Record) -> Bool { lastSent[record] != nil }
}
