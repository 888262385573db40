import NighCore

/// Signing and checking vouchers.
extension Group {
    /// This side vouches only for those that it is connected to.
    func voucher(for member: Member) -> Voucher? {
        guard let link = member.link else { return nil }
        if member.voucher.map({ $0.renewal <= host.now }) ?? true {
            var signed = Voucher(
                issuer: seat, seat: member.seat, key: Bytes(member.key.bytes),
                expiry: host.clock &+ UInt64(SessionLimits.voucherLife.wholeMilliseconds))
            signed.signature = host.identity.sign(signed.statement(for: host.service))
            member.voucher = (signed, host.now + SessionLimits.voucherLife / 2)
        }
        var voucher = member.voucher?.signed
        voucher?.name = Bytes(member.contact.name)
        voucher?.endpoint = Bytes(Array(member.contact.endpoint.utf8))
        voucher?.ip = link.address.map { Bytes($0.ip) }
        voucher?.port = link.address.map { UInt32($0.port) }
        return voucher
    }

    /// Takes a voucher that a member passed on, with this side's own from the same issuer.
    func admit(_ voucher: Voucher, pass: Voucher?) {
        guard let name = voucher.name?.array, name.count <= SessionLimits.displayName,
            let (seat, key, sponsor) = check(voucher)
        else { return }
        let endpoint = voucher.endpoint?.endpoint ?? ""
        // The name is only a hint, which must not replace what the peer has said itself.
        let contact =
            host.contacts.first { $0.endpoint == endpoint && $0.key == key }
            ?? host.contacts.holding(key, endpoint: endpoint, name: name)
        let member = Member(seat: seat, key: key, contact: contact)
        member.pass = pass?.pass
        if let ip = voucher.ip, ip.count <= 16,
            let port = voucher.port.flatMap(UInt16.init(exactly:))
        {
            member.address = OfferedAddress(ip: ip.array, port: port)
        }
        enroll(member, sponsor: sponsor)
    }

    /// Takes a peer's own voucher, which is of use only to the key that it names.
    func admit(_ voucher: Voucher, shownBy link: PeerLink) {
        guard voucher.seat == link.entry?.seat, voucher.key?.array == link.key?.bytes,
            let contact = link.contact, let (seat, key, sponsor) = check(voucher)
        else { return }
        enroll(Member(seat: seat, key: key, contact: contact), sponsor: sponsor)
    }

    /// Forgets those that rest on the word of `seat` alone. Another member may vouch for them anew.
    func revokeVouchers(of seat: Seat) {
        let cause = Departure(.dropped, "the member that vouched for the peer was dropped")
        for member in absent where member.sponsor == seat && !member.hasBeenLinked {
            remove(member, for: cause, mayReturn: true)
            scheduleInquiry()
        }
    }

    /// Nil unless it is valid, and is news. The signature is the dear part, so it comes last.
    private func check(_ voucher: Voucher) -> (seat: Seat, key: Key, sponsor: Member)? {
        guard let seat = voucher.seat, members[seat] == nil, !drops.contains(seat),
            let key = voucher.key.flatMap({ Key($0.array) }), key != host.identity.key,
            isFree(seat, for: key), let sponsor = voucher.issuer.flatMap({ members[$0] }),
            key != sponsor.key, let offset = sponsor.clockOffset, let expiry = voucher.expiry,
            Int64(truncatingIfNeeded: expiry &- (host.clock &+ offset)) > 0,
            sponsor.key.hasSigned(
                voucher.statement(for: host.service), as: voucher.signature?.array ?? [])
        else { return nil }
        return (seat, key, sponsor)
    }

    private func enroll(_ member: Member, sponsor: Member) {
        add(member).sponsor = sponsor.seat
        guard host.settings.vetsMembers else { return approve(member) }
        let question = QuestionID(rawValue: host.nextID())
        member.approval = (question, host.now + host.decisionTimeout)
        events.post(.admission(member.contact.peer, question, sponsor: sponsor.contact.peer))
        setNeedsUpkeep()
    }
}
