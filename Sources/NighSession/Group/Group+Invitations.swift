import NighCore
import NighProtocol

/// Inviting, and the application's answers.
extension Group {
    /// The request's info is sent in clear, so it says nothing.
    private static let requestInfo = Array("session".utf8)

    package func invite(_ peer: PeerID, context: [UInt8], timeout: Duration) throws(NighError) {
        try check(context: context, timeout: timeout)
        guard let contact = host.contacts.first(where: { $0.id == peer }) else {
            throw Self.unlisted
        }
        guard state(of: peer) == nil else { return }
        try checkRoom()
        if let theirs = host.links.values.first(where: { $0.isInviting && $0.contact === contact })
        {
            return theirs.acceptUnasked(into: self)
        }
        guard let route = host.lookout.route(to: contact) else { throw Self.unlisted }
        // A redial gives way, so that this side makes one call at a time to a peer.
        for link in links where link.contact === contact && link.isCaller && link.isUnderWay {
            link.abandon(Departure(.closed, "an invitation takes its place"))
        }
        try invite(contact, over: route, context: context, timeout: timeout)
    }

    package func invite(address: String, context: [UInt8], timeout: Duration) throws(NighError)
        -> SessionPeer
    {
        try check(context: context, timeout: timeout)
        try checkRoom()
        guard let route = try host.node?.route(to: address) else { throw .closedSession }
        let contact = host.contacts.add(endpoint: "", name: [])
        contact.route = route
        try invite(contact, over: route, context: context, timeout: timeout)
        return contact.peer
    }

    /// Also withdraws this side's acceptance of the peer's invitation.
    package func cancelInvitation(to peer: PeerID) throws(NighError) {
        guard withdraw(from: peer) else {
            throw NighError(.unknownID, "no invitation to that peer is under way")
        }
    }

    @discardableResult
    func withdraw(from peer: PeerID) -> Bool {
        let open = links.filter { $0.contact?.id == peer && $0.isInvitation && $0.isUnderWay }
        for link in open {
            link.refuse(.withdrawn, Departure(.closed, "this side canceled the invitation"))
        }
        return !open.isEmpty
    }

    /// Returns whether the question is this session's.
    func answer(_ question: QuestionID, accepting: Bool) -> Bool {
        if let link = links.first(where: { $0.codeQuestion == question }) {
            link.answerCode(accepting: accepting)
        } else if let member = absent.first(where: { $0.approval?.question == question }) {
            if accepting { approve(member) } else { veto(member) }
        } else {
            return false
        }
        return true
    }

    func call(_ contact: Contact, over route: any Route, timeLimit: Duration) throws(NighError)
        -> PeerLink
    {
        guard let id = try host.node?.call(route, info: Self.requestInfo) else {
            throw .closedSession
        }
        let link = PeerLink(id, isCaller: true, host: host, timeLimit: timeLimit)
        host.links[id] = link
        link.contact = contact
        link.attach(to: self)
        return link
    }

    private static var unlisted: NighError {
        NighError(.unknownID, "that peer is not listed; wait for it to be found again")
    }

    private func check(context: [UInt8], timeout: Duration) throws(NighError) {
        guard context.count <= SessionLimits.context else {
            throw NighError(
                .tooLarge,
                "the context is \(context.count) bytes, and an invitation holds "
                    + "\(SessionLimits.context); send the rest once connected")
        }
        guard timeout > .zero else {
            throw NighError(.invalidArgument, "the timeout must be positive")
        }
    }

    private func checkRoom() throws(NighError) {
        guard connected.count + 1 < host.settings.peerLimit else {
            throw NighError(.exhausted, Departure.full.message)
        }
    }

    private func invite(
        _ contact: Contact, over route: any Route, context: [UInt8], timeout: Duration
    ) throws(NighError) {
        let link = try call(contact, over: route, timeLimit: timeout)
        link.isInvitation = true
        link.request.context = Bytes(context)
        link.request.timeoutMillis = UInt32(clamping: timeout.wholeMilliseconds)
        report(contact)
        host.presence.update()
    }
}
