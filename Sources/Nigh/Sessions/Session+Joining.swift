import NighCore
import NighSession

/// What the advertiser, the browser and the reply handlers do, for C to call directly.
extension Session {
    /// Called again, it replaces the discovery info.
    package func startAdvertising(discoveryInfo: [String: String]) throws(NighError) {
        try withGroup { group throws(NighError) in try group.startAdvertising(discoveryInfo) }
    }

    package func stopAdvertising() throws(NighError) { try withGroup { $0.stopAdvertising() } }

    package func startBrowsing() throws(NighError) {
        try withGroup { group throws(NighError) in try group.startBrowsing() }
    }

    package func stopBrowsing() throws(NighError) { try withGroup { $0.stopBrowsing() } }

    package func invite(_ peer: PeerID, context: [UInt8], timeout: Duration?) throws(NighError) {
        try withGroup { group throws(NighError) in
            try group.invite(
                peer, context: context, timeout: timeout ?? Self.defaultInvitationTimeout)
        }
    }

    package func invite(address: String, context: [UInt8], timeout: Duration?) throws(NighError)
        -> SessionPeer
    {
        try withGroup { group throws(NighError) in
            try group.invite(
                address: address, context: context,
                timeout: timeout ?? Self.defaultInvitationTimeout)
        }
    }

    /// Nil declines.
    package func answer(invitation: QuestionID, joining session: Session?) throws(NighError) {
        try withGroup(of: session ?? self) { group throws(NighError) in
            try group.host.answer(invitation: invitation, joining: session == nil ? nil : group)
        }
    }

    /// For a code, or for an admission.
    package func answer(_ question: QuestionID, accepting: Bool) throws(NighError) {
        try withGroup { group throws(NighError) in
            try group.host.answer(question, accepting: accepting)
        }
    }
}
