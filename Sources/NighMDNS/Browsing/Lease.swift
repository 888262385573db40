import NighCore

/// How long a cached record holds, and when to ask for it again.
struct Lease {
    /// However long a peer says, one that falls silent is lost after this many seconds.
    static let ttlLimit: UInt32 = 120
    /// RFC 6762, section 10: the longest TTL in ordinary use.
    private static let pointerTTLLimit: UInt32 = 4500
    /// Section 5.2, in thousandths of the TTL.
    private static let refreshPoints = [800, 850, 900, 950]
    private static let refreshJitter = 0...20
    /// Sections 10.1 and 10.2: time for the owner to object.
    private static let grace = Duration.seconds(1)
    /// Section 10.4.
    private static let doubtTime = Duration.seconds(10)
    private static let doubtQueries: [Duration] = [.zero, .seconds(1), .seconds(3), .seconds(7)]

    let start: Instant
    private(set) var expiry: Instant
    private var queries: [Instant]
    /// False once cut short, and for a one-shot answer, whose true TTL is unknown.
    private var isFirm: Bool

    init(_ timed: TimedRecord, isOneShot: Bool, now: Instant, random: Randomness) {
        // A one-shot answer lasts ten seconds at most, which says nothing of the peer.
        let limit = timed.record.isShared ? Self.pointerTTLLimit : Self.ttlLimit
        let seconds = Int(isOneShot ? Self.ttlLimit : min(timed.ttl, limit))
        let jitter = random.number(in: Self.refreshJitter)
        start = now
        expiry = now + .seconds(seconds)
        queries = Self.refreshPoints.map { now + .milliseconds(seconds * ($0 + jitter)) }
        isFirm = !isOneShot
    }

    /// For a record that is still missing: it is asked for after `delay`, and then given up on.
    init(awaitedFrom now: Instant, delay: Duration) {
        start = now
        expiry = now + Self.doubtTime
        queries = Self.doubtQueries.map { now + delay + $0 }
        isFirm = false
    }

    var nextQuery: Instant? { queries.first }

    /// The TTL to give as a known answer, while over half of it is left (section 7.1).
    func knownTTL(now: Instant) -> UInt32? {
        guard isFirm, expiry - now > now - start else { return nil }
        return UInt32(clamping: (expiry - now).wholeMilliseconds / 1000)
    }

    /// Whether a query is due, which then counts as sent.
    mutating func takeQuery(now: Instant) -> Bool {
        guard let next = nextQuery, next <= now else { return false }
        queries.removeAll { $0 <= now }
        return true
    }

    /// After a goodbye or a flush.
    mutating func end(now: Instant) {
        expiry = min(expiry, now + Self.grace)
        queries = []
        isFirm = false
    }

    /// Asks for the record again, and ends it unless it comes.
    mutating func doubt(now: Instant) {
        guard now + Self.doubtTime < expiry else { return }
        self = Lease(awaitedFrom: now, delay: .zero)
    }

    /// Records that came within a second belong to one set, and do not flush each other.
    func isFlushable(now: Instant) -> Bool { now - start > Self.grace }
}
