import NighCore

/// Claims and defends a publication on one link (RFC 6762, sections 8 to 10).
///
///     probing --three unanswered probes--> established --a rival's record--> probing
///     probing --a rival's probe wins the tie-break--> probing, a second later
///     probing --a rival's record--> beaten
struct Responder {
    private static let probeCount = 3
    private static let probeGap = Duration.milliseconds(250)
    private static let tieBreakPause = Duration.seconds(1)
    /// The last repeats for ever, which the RFC forbids: Android can miss a service that was
    /// announced before it began to browse.
    private static let announcementGaps: [Duration] = [.seconds(1), .seconds(2), .seconds(60)]

    private enum State {
        case probing(sent: Int, next: Instant)
        case established(Answerer, announced: Int, next: Instant)
        case beaten
    }

    private let link: LocalLink
    private let history: ClaimHistory
    private let random: Randomness
    private var zone: Zone
    private var state: State
    /// What caches on the link may hold, and so what a goodbye must name.
    private var announced: [Record]

    /// `predecessor` had the same names on this link, before the link changed.
    init(
        _ publication: Publication, on link: LocalLink, probingAt start: Instant,
        history: ClaimHistory, random: Randomness, predecessor: Responder? = nil
    ) {
        self.link = link
        self.history = history
        self.random = random
        zone = Zone(publication, on: link)
        state = .probing(sent: 0, next: history.permittedProbe(at: start))
        announced = predecessor?.announced ?? []
    }

    var isEstablished: Bool { if case .established = state { true } else { false } }
    var isBeaten: Bool { if case .beaten = state { true } else { false } }

    var deadline: Instant? {
        switch state {
        case .probing(_, let next): next
        case .established(let answerer, _, let next): earliest(next, answerer.deadline)
        case .beaten: nil
        }
    }

    /// A beaten responder keeps quiet: its PTR record is now the winner's.
    var goodbye: [Packet] {
        guard !isBeaten, !announced.isEmpty else { return [] }
        let message = Message(answering: announced.map { TimedRecord($0, ttl: 0) })
        return [Packet(message: message, link: link.index)]
    }

    /// New data under the same names needs announcing, but no probing (section 8.4).
    mutating func revise(_ publication: Publication, now: Instant) {
        zone = Zone(publication, on: link)
        guard case .established(let answerer, _, _) = state else { return }
        establish(lastMulticast: answerer.lastMulticast, now: now)
    }

    mutating func receive(_ message: Message, from source: SocketAddress, now: Instant) -> [Packet]
    {
        // Section 6: a response from any other port is not mDNS.
        if message.isResponse, source.port != MulticastDNS.port { return [] }
        switch state {
        case .probing(let sent, _):
            // Section 8.1: what comes before the first probe may be stale.
            guard sent > 0 else { return [] }
            if message.isResponse, !rivals(in: message.records).isEmpty {
                history.noteConflict(now: now)
                state = .beaten
            } else if !message.isResponse, losesTieBreak(to: message.authorities) {
                state = .probing(sent: 0, next: now + Self.tieBreakPause)
            }
            return []
        case .established(var answerer, let count, let next):
            var packets: [Packet] = []
            if !message.isResponse {
                if !isEcho(message) { packets = answerer.receive(message, from: source, now: now) }
            } else if rivals(in: message.records).contains(where: contradictsZone) {
                history.noteConflict(now: now)
                state = .probing(sent: 0, next: history.permittedProbe(at: now))
                return wake(now: now)
            } else {
                answerer.overhear(message)
                if message.answers.contains(where: wouldExpireEarly) { answerer.announce(now: now) }
            }
            state = .established(answerer, announced: count, next: next)
            return noting(packets, now: now) + wake(now: now)
        case .beaten:
            return []
        }
    }

    mutating func wake(now: Instant) -> [Packet] {
        switch state {
        case .probing(let sent, let next):
            guard next <= now else { return [] }
            guard sent < Self.probeCount else {
                establish(lastMulticast: nil, now: now)
                return wake(now: now)
            }
            state = .probing(sent: sent + 1, next: now + Self.probeGap)
            // No QU bit: unicast to port 5353 is left to the system's responder (section 15.1).
            let probe = Message(
                asking: zone.names.map { Question($0, .any) },
                claiming: zone.unique.map { TimedRecord($0, ttl: Zone.ttl) })
            return noting([Packet(message: probe, link: link.index)], now: now)
        case .established(var answerer, var count, var next):
            if next <= now {
                let retired = announced.filter { !zone.announced.contains($0) }
                // New SRV and TXT records flush the old, but a whole family of addresses may go.
                answerer.announce(retiring: retired.filter(\.isAddress), now: now)
                announced = zone.announced
                next = now + Self.announcementGaps[count]
                count = min(count + 1, Self.announcementGaps.count - 1)
            }
            let packets = answerer.wake(now: now)
            state = .established(answerer, announced: count, next: next)
            return noting(packets, now: now)
        case .beaten:
            return []
        }
    }

    private mutating func establish(lastMulticast: Instant?, now: Instant) {
        let answerer = Answerer(zone, on: link, random: random, lastMulticast: lastMulticast)
        state = .established(answerer, announced: 0, next: now)
    }

    private func noting(_ packets: [Packet], now: Instant) -> [Packet] {
        for packet in packets { history.noteSent(packet.message, now: now) }
        return packets
    }

    /// The records that someone else holds under this side's names.
    private func rivals(in records: [TimedRecord]) -> [Record] {
        records.filter { $0.ttl > 0 }.map(\.record).filter {
            zone.names.contains($0.name) && $0.type != .nsec && !zone.unique.contains($0)
                && !history.isEcho($0)
        }
    }

    private func contradictsZone(_ rival: Record) -> Bool {
        zone.unique.contains { $0.name == rival.name && $0.type == rival.type }
    }

    /// Whether this is a probe that this side sent on another link of the same network.
    private func isEcho(_ query: Message) -> Bool {
        !query.authorities.isEmpty && query.authorities.allSatisfy { history.isEcho($0.record) }
    }

    /// Section 6.6: someone is cutting short the life of a record that still holds.
    private func wouldExpireEarly(_ timed: TimedRecord) -> Bool {
        timed.ttl < Zone.ttl / 2 && zone.announced.contains(timed.record)
    }

    /// Section 8.2: for each name, the later set of records wins.
    private func losesTieBreak(to claims: [TimedRecord]) -> Bool {
        let contested = Set(rivals(in: claims).map(\.name))
        return contested.contains { name in
            func sorted(_ records: [Record]) -> [[UInt8]] {
                records.filter { $0.name == name }
                    .map { $0.type.code.bigEndianBytes + $0.data.bytes }
                    .sorted { $0.lexicographicallyPrecedes($1) }
            }
            return sorted(zone.unique).lexicographicallyPrecedes(sorted(claims.map(\.record))) {
                $0.lexicographicallyPrecedes($1)
            }
        }
    }
}

extension Record {
    var isAddress: Bool { type == .a || type == .aaaa }
}
