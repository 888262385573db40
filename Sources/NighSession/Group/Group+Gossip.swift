import NighCore

/// How members learn of each other.
///
/// Each tells the others which seats it is connected to. Whoever lacks one of those asks for its
/// voucher. Rosters state the present rather than changes, so nothing is lost with a link.
extension Group {
    var roster: Bytes { Bytes(packing: connected.map(\.seat)) }

    func introduce(_ member: Member, isNew: Bool) {
        guard let link = member.link else { return }
        link.gossip.dropped = drops.all
        // Vouchers go out unasked, in case this side leaves before anyone can ask.
        if isNew {
            let known = Set(link.entry?.companions ?? [])
            for other in connected where other !== member && !known.contains(other.seat) {
                link.gossip.vouchers.insert(other.seat)
                other.link?.gossip.vouchers.insert(member.seat)
                if let link = other.link { tell(link) }
            }
        }
        tell(link)
        rosterChanged()
    }

    func rosterChanged() {
        if rosterAlarm.deadline == nil { rosterAlarm.set(after: SessionLimits.rosterInterval) }
    }

    func publishRoster() {
        for link in connected.compactMap(\.link) {
            link.gossip.needsRoster = true
            tell(link)
        }
    }

    func owe(drop seat: Seat, to link: PeerLink) {
        link.gossip.dropped.insert(seat)
        if link.gossip.dropped.count > DropList.limit {
            link.gossip.dropped.formIntersection(drops.all)
        }
        tell(link)
    }

    /// Sends what the peer is owed, unless an earlier message still waits to be written.
    func tell(_ link: PeerLink) {
        guard link.stage == .established, link.gossip.unwritten == nil, !link.gossip.isEmpty else {
            return
        }
        let gossip = link.gossip
        var news = News()
        if gossip.needsRoster {
            (news.roster, news.rank, news.endpoint) = (roster, rank, host.endpoint)
        }
        if !gossip.dropped.isEmpty { news.dropped = Bytes(packing: gossip.dropped.sorted()) }
        if !gossip.wanted.isEmpty { news.wanted = Bytes(packing: gossip.wanted.sorted()) }
        news.vouchers = gossip.vouchers.sorted().compactMap { members[$0].flatMap(voucher) }
        if !news.vouchers.isEmpty { news.pass = link.member.flatMap(voucher)?.pass }
        link.gossip = Gossip(needsRoster: false, unwritten: link.send(Control(news: news)))
    }

    func receive(_ news: News, from member: Member) throws(Departure) {
        let dropped = try news.dropped?.seats(atMost: DropList.limit) ?? []
        let wanted = try news.wanted?.seats(atMost: SessionLimits.links) ?? []
        let roster = try news.roster?.seats(atMost: SessionLimits.links)
        if dropped.contains(seat) { return beExpelled(.expelled) }
        let cause = Departure(.dropped, "a member dropped the peer")
        for seat in dropped {
            drop(seat, as: members[seat]?.hasBeenLinked == true ? .witnessed : .hearsay, cause)
        }
        guard let link = member.link, link.stage == .established else { return }

        for voucher in news.vouchers { admit(voucher, pass: news.pass) }
        link.gossip.vouchers.formUnion(wanted.filter { members[$0]?.link != nil })
        if link.gossip.vouchers.count > SessionLimits.links {
            link.gossip.vouchers.formIntersection(connected.map(\.seat))
        }
        if let endpoint = news.endpoint { member.contact.endpoint = endpoint.endpoint }
        if let roster {
            (member.roster, member.rank) = (roster, news.rank ?? .max)
            review(rosterOf: member)
        }
        tell(link)
        if isSurplus { giveUpSeat(.full) }
    }

    func scheduleInquiry() {
        if inquiryAlarm.deadline == nil { inquiryAlarm.set(after: SessionLimits.inquiryInterval) }
    }

    /// Asks again for the vouchers that have not come, starting with another member each time.
    func inquireAgain() {
        inquiries = []
        var randomness = host.randomness
        for member in connected.shuffled(using: &randomness) {
            review(rosterOf: member)
            if let link = member.link { tell(link) }
        }
    }

    private func review(rosterOf member: Member) {
        guard let link = member.link else { return }
        for seat in member.roster ?? [] where seat != self.seat {
            if let known = members[seat] {
                if known.link == nil, known.soughtUntil == nil, known.approval == nil {
                    seek(known, for: SessionLimits.arrivalTime)
                }
            } else if drops.contains(seat) {
                link.gossip.dropped.insert(seat)
            } else if !departed.seats.contains(seat) {
                inquire(about: seat, of: link)
            }
        }
        if link.gossip.dropped.count > DropList.limit {
            link.gossip.dropped.formIntersection(drops.all)
        }
    }

    private func inquire(about seat: Seat, of link: PeerLink) {
        scheduleInquiry()
        guard inquiries.count < SessionLimits.rememberedMembers,
            link.gossip.wanted.count < SessionLimits.links, inquiries.insert(seat).inserted
        else { return }
        link.gossip.wanted.insert(seat)
    }

    /// Whether joins that crossed have overfilled the group, and this side is among the latest.
    private var isSurplus: Bool {
        connected.count >= host.settings.peerLimit
            && connected.count { ($0.rank, $0.seat) < (rank, seat) } >= host.settings.peerLimit
    }
}
