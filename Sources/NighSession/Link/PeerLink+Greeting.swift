import NighCore
import NighProtocol

/// The transitions from the node's handshake to `established`.
extension PeerLink {
    func opened(to endpoint: String, over medium: Medium) {
        guard stage == .opening else { return }
        self.medium = medium
        guard isCaller, let group, let contact else {
            stage = .greeting
            return
        }
        // Another program may hold the port by now, and the context is not meant for it.
        guard !isInvitation || contact.endpoint.isEmpty || contact.endpoint == endpoint else {
            return abandon(Departure(.unreachable, "the peer is no longer at its address"))
        }
        stage = .greeting
        send(Control(hello: greeting(), entry: entry(for: group)))
    }

    /// This side's hello, unless it has been sent.
    func greeting() -> Hello? {
        guard !hasGreeted else { return nil }
        hasGreeted = true
        var hello = request
        request = Hello()
        hello.version = Hello.currentVersion
        hello.key = Bytes(host.identity.key.bytes)
        hello.proof = host.identity.sign(statement(byCaller: isCaller))
        hello.name = Bytes(host.identity.name)
        hello.endpoint = host.endpoint
        hello.clock = host.clock
        return hello
    }

    func receive(_ control: Control) throws(Departure) {
        if let hello = control.hello { try receive(hello) }
        if let entry = control.entry, stage != .closed { try receive(entry) }
        if let hello = control.hello, let key, !isCaller, stage == .greeting {
            try host.route(self, key: key, hello: hello)
        }
        if control.showsCode == true, stage == .joining, isInvitation { showCode() }
        if let consent = control.consent, stage != .closed { try receive(consent) }
        if let refusal = control.refusal, stage != .closed {
            receive(Refusal(rawValue: refusal) ?? .unavailable)
        }
        if let news = control.news, stage != .closed {
            guard let member, stage == .established else {
                throw .violation("sent news before it had joined")
            }
            try group?.receive(news, from: member)
        }
        if let id = control.accepted { gates.removeValue(forKey: PayloadID(rawValue: id))?.open() }
    }

    // MARK: Invitations

    func present(_ context: [UInt8], to advertiser: Group, for time: Duration) {
        guard let contact else { return }
        let question = QuestionID(rawValue: host.nextID())
        stage = .inviting(question)
        self.advertiser = advertiser
        deadline.set(after: time)
        send(Control(hello: greeting()))
        advertiser.events.post(.invitation(contact.peer, question, context: context))
    }

    /// Accepts the peer's invitation without the application's answer to it.
    func acceptUnasked(into group: Group) {
        guard case .inviting(let question) = stage, let contact else { return }
        advertiser?.events.post(.invitationEnded(contact.peer, question, nil))
        accept(into: group)
    }

    func accept(into group: Group) {
        attach(to: group)
        stage = .joining
        group.report(contact)
        join(group)
    }

    /// Tells the caller which session it has reached.
    func join(_ group: Group) {
        attach(to: group)
        stage = .joining
        send(Control(hello: greeting(), entry: entry(for: group)))
        decide(in: group)
    }

    func answerCode(accepting: Bool) {
        codeQuestion = nil
        guard accepting else {
            return refuse(.declined, Departure(.declined, "this side rejected the code"))
        }
        isCodeAccepted = true
        if let peer = contact?.peer {
            host.node?.introduce(
                to: id, filingAs: Introductions.Filing(id: peer.id.rawValue, name: peer.displayName)
            )
        }
        consent()
    }

    /// The peer may have become a member by another way, which spares the people a question.
    func reconsider(in group: Group) {
        guard let key, let entry, group.approvedMember(entry.seat, key: key) != nil else { return }
        acceptUnasked(into: group)
        if stage == .joining, self.group === group { consent() }
    }

    // MARK: From the peer

    /// Covers the handshake and the role, so that a proof can be neither relayed nor reflected.
    private func statement(byCaller: Bool) -> [UInt8] {
        Array("nigh session proof 1".utf8) + host.service.hash + [byCaller ? 0 : 1]
            + (verification?.rawToken ?? [])
    }

    private func receive(_ hello: Hello) throws(Departure) {
        guard stage == .greeting, key == nil else { throw .violation("introduced itself twice") }
        guard let version = hello.version, version >= 1,
            !isCaller || version <= Hello.currentVersion
        else { throw .violation("speaks an unknown version of the session protocol") }
        guard let name = hello.name?.array, name.count <= SessionLimits.displayName,
            let endpoint = hello.endpoint?.endpoint, let clock = hello.clock,
            let key = hello.key.flatMap({ Key($0.array) })
        else { throw .violation("introduced itself without a valid name, endpoint, clock or key") }
        guard verification != nil,
            key.hasSigned(statement(byCaller: !isCaller), as: hello.proof?.array ?? [])
        else { throw .violation("did not prove its key") }
        guard key != host.identity.key else {
            throw Departure(.refused, "the peer has this side's identity; give each its own secret")
        }
        if let contact {
            guard contact.seatCount == 0 || contact.key == key else {
                throw Departure(.unreachable, "another device answered at the peer's address")
            }
            guard contact.seatCount > 0 || group?.isConnected(to: key, at: endpoint) != true else {
                throw Departure(.refused, "the peer at that address is already connected")
            }
            contact.endpoint = endpoint
            contact.update(name: name, key: key)
        } else {
            contact = host.contacts.holding(key, endpoint: endpoint, name: name)
        }
        self.key = key
        clockOffset = clock &- host.clock
        host.lookout.proved(key, at: endpoint)
    }

    private func receive(_ message: Entry) throws(Departure) {
        guard stage == .greeting, key != nil, entry == nil, let seat = message.seat else {
            throw .violation("gave its seat out of turn")
        }
        let companions = try message.companions?.seats(atMost: SessionLimits.links) ?? []
        entry = (seat, companions, message.voucher?.pass)
        guard isCaller, let group else { return }
        stage = .joining
        decide(in: group)
    }

    private func receive(_ consent: Consent) throws(Departure) {
        guard stage == .joining, !peerHasConsented else {
            throw .violation("consented out of turn")
        }
        peerHasConsented = true
        port = consent.port.flatMap(UInt16.init(exactly:))
        let patience = Duration.milliseconds(consent.peerTimeoutMillis ?? .max)
        if let policy = try? host.settings.keepAlive(withPeerThatWaits: patience) {
            host.node?.setKeepAlive(policy, of: id)
        }
        openChannel()?.accept(consent)
        establishIfAgreed()
    }

    private func receive(_ refusal: Refusal) {
        if refusal == .crossed, isCaller, isInvitation, stage == .greeting {
            stage = .crossed
            host.node?.abandon(id, because: Disconnection(.closed, "the peer's own call won"))
            return
        }
        if let key { group?.heed(refusal, from: key, on: self) }
        abandon(refusal.departure)
    }

    // MARK: Consent

    private func entry(for group: Group) -> Entry {
        let known = sought ?? entry.flatMap { group.members[$0.seat] }
        return Entry(
            seat: group.seat, companions: isInvitation ? group.roster : nil,
            voucher: known?.key == (key ?? sought?.key) ? known?.pass : nil)
    }

    private func decide(in group: Group) {
        guard let key, let entry else { return }
        guard !group.drops.contains(entry.seat) else {
            return refuse(.dropped, Departure(.dropped, "the peer was dropped from this group"))
        }
        if let voucher = entry.voucher { group.admit(voucher, shownBy: self) }
        guard stage == .joining else { return }
        if group.approvedMember(entry.seat, key: key) != nil { return consent() }
        guard isInvitation, group.isFree(entry.seat, for: key) else { return refuse(.unknown) }
        let newcomers = Set(entry.companions).subtracting([group.seat, entry.seat])
            .filter { group.members[$0]?.link == nil }
        guard group.connected.count + newcomers.count + 2 <= host.settings.peerLimit else {
            return refuse(.full, .full)
        }
        send(Control(showsCode: true))
        showCode()
    }

    /// Also when only the peer needs it, since it has nothing to compare its own with otherwise.
    private func showCode() {
        guard !hasShownCode, let group, let entry, let code = verification else { return }
        hasShownCode = true
        let question = QuestionID(rawValue: host.nextID())
        codeQuestion = question
        deadline.set(after: host.decisionTimeout)
        let verification = Verification(
            code: code.code, token: code.token, fingerprint: code.fingerprint,
            rawToken: code.rawToken, isIncoming: code.isIncoming,
            isSuspect: code.isSuspect || host.suspectsFishing, remembered: code.remembered)
        let companions = Set(entry.companions).count {
            $0 != group.seat && group.members[$0] == nil
        }
        group.report(contact)
        post { .verify($0, question, verification, companions: companions) }
    }

    private func consent() {
        guard !hasConsented else { return }
        hasConsented = true
        host.node?.endProbation(of: id)
        host.presence.update()
        let channel = openChannel()
        let consent = Consent(
            peerTimeoutMillis: UInt32(clamping: host.settings.peerTimeout.wholeMilliseconds),
            port: host.datagrams?.open().map(UInt32.init), channel: channel?.id,
            datagramKey: channel.map { Bytes($0.key.exposed) })
        send(Control(consent: consent))
        establishIfAgreed()
    }

    private func establishIfAgreed() {
        guard hasConsented, peerHasConsented else { return }
        group?.establish(self)
    }
}

extension Host {
    var endpoint: Bytes? { node.map { Bytes(Array($0.endpoint.description.utf8)) } }
}
