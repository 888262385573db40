import NighCore
import NighProtocol

/// One session: this side's seat, the members that it knows, and its links to them.
///
/// There is no leader and no group ID. A group is whoever is linked, directly or through others,
/// and gossip turns that into a full mesh. This file holds the application's commands; the
/// extensions beside it hold membership, gossip, redialling and sending.
package final class Group {
    package unowned let host: Host
    let events: any SessionEventSink

    private(set) var seat: Seat
    /// How large the group was when this side joined it. 0 until then.
    var rank: UInt32 = 0
    var members: [Seat: Member] = [:]
    /// Those with a link, in the order of their coming.
    var connected: [Member] = []
    /// The others, longest gone first.
    var absent: [Member] = []
    /// In every stage, until the node has finished with them.
    var links: [PeerLink] = []
    var drops = DropList()
    /// Those that left, whom news that was already on its way must not bring back.
    var departed = SeatMemory()
    /// The seats whose vouchers have lately been asked for.
    var inquiries: Set<Seat> = []
    var needsDiscovery = false
    var isUpkeepScheduled = false

    /// What the application was last told, of those that are not "not connected".
    private var reported: [PeerID: PeerState] = [:]
    private var isLeaving = false

    private(set) lazy var upkeepAlarm = alarm { $0.upkeep() }
    private(set) lazy var rosterAlarm = alarm { $0.publishRoster() }
    private(set) lazy var inquiryAlarm = alarm { $0.inquireAgain() }

    var hasCompany: Bool { !members.isEmpty || links.contains(where: \.isUnderWay) }
    package var connectedPeers: [SessionPeer] { connected.map(\.contact.peer) }

    init(host: Host, events: any SessionEventSink) {
        self.host = host
        self.events = events
        seat = host.randomness.next()
    }

    package func state(of peer: PeerID) -> PeerState? { reported[peer] }

    // MARK: Advertising and browsing

    package var isAdvertising: Bool { host.presence.advertiser === self }

    package func startAdvertising(_ info: [String: String]) throws(NighError) {
        try host.presence.show(info, for: self)
    }

    package func stopAdvertising() {
        if isAdvertising { host.presence.hide() }
    }

    package func startBrowsing() throws(NighError) { try host.lookout.startBrowsing(for: self) }

    package func stopBrowsing() {
        if host.lookout.browser === self { host.lookout.stopBrowsing() }
    }

    // MARK: Leaving

    package func leave() {
        isLeaving = true
        giveUpSeat(Departure(.closed, "this side left the session"))
        finishLeaving()
    }

    /// Returns whether it was the host's last session.
    package func close() -> Bool {
        stopAdvertising()
        stopBrowsing()
        leave()
        for link in host.links.values where link.isInviting && link.advertiser === self {
            link.refuse(.unavailable)
        }
        for link in links {
            for offer in link.offers.keys { try? host.node?.cancel(offer, for: link.id) }
        }
        for alarm in [upkeepAlarm, rosterAlarm, inquiryAlarm] { alarm.cancel() }
        host.groups.removeAll { $0 === self }
        return host.groups.isEmpty
    }

    /// Starts afresh, alone. Nothing that was said of the old seat applies to the new one.
    func giveUpSeat(_ cause: Departure) {
        let former = connected + absent
        (members, connected, absent) = ([:], [], [])
        for link in links {
            if link.stage == .established {
                link.takeLeave(cause)
            } else if link.isUnderWay {
                link.refuse(.withdrawn, cause)
            }
        }
        for member in former {
            endAdmission(of: member, cause)
            report(member.contact, cause)
        }
        (seat, rank) = (host.randomness.next(), 0)
        (drops, departed, inquiries) = (DropList(), SeatMemory(), [])
        upkeep()
    }

    func forget(_ link: PeerLink) {
        links.removeAll { $0 === link }
        finishLeaving()
    }

    private func finishLeaving() {
        guard isLeaving, !links.contains(where: { $0.stage == .closed }) else { return }
        isLeaving = false
        events.post(.left)
    }

    // MARK: Reporting

    /// Tells the application where a peer stands, if that has changed. It is derived from the
    /// seats and links, so that however many attempts overlap, the application sees one.
    func report(_ contact: Contact?, _ cause: Departure? = nil) {
        guard let contact else { return }
        let before = reported[contact.id]
        let state = standing(of: contact)
        guard state != before else { return }
        reported[contact.id] = state
        if before == .connected || state == nil {
            let cause = cause ?? Departure(.lost, "the link was replaced")
            events.post(.state(contact.peer, .notConnected(cause)))
        }
        guard let state else { return }
        if before != .connecting { events.post(.state(contact.peer, .connecting)) }
        if state == .connected { events.post(.state(contact.peer, .connected)) }
    }

    private func standing(of contact: Contact) -> PeerState? {
        if connected.contains(where: { $0.contact === contact }) { return .connected }
        let isComing =
            links.contains { $0.contact === contact && $0.isInvitation && $0.isUnderWay }
            || absent.contains { $0.contact === contact && $0.awaitedUntil != nil }
        return isComing ? .connecting : nil
    }

    private func alarm(_ action: @escaping (Group) -> Void) -> Alarm {
        Alarm(on: host.scheduler) { [weak self, weak host] in
            if let self, host?.node != nil { action(self) }
        }
    }
}
