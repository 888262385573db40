// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

/// Runs the body of an export on the session behind `handle`, if that is open.
func withSession(_ handle: OpaquePointer?, _ body: (Session) throws(NighError) -> Void)
    -> nigh_status
{
    status { () throws(NighError) in try body(openSession(handle)) }
}

private func openSession(_ handle: OpaquePointer?) throws(NighError) -> Session {
    let session: Session = try Handles.object(handle, "the session")
    try session.checkOpen()
    return session
}

@_cdecl("nigh_session_validate_service_type") @implementation
public func nigh_session_validate_service_type(_ serviceType: UnsafePointer<CChar>?) -> nigh_status
{
    status { () throws(NighError) in
        try Session.validate(serviceType: text(serviceType, "the service type"))
    }
}

@_cdecl("nigh_session_new") @implementation
public func nigh_session_new(
    _ context: OpaquePointer?, _ serviceType: UnsafePointer<CChar>?,
    _ displayName: UnsafePointer<CChar>?, _ options: OpaquePointer?,
    _ session: UnsafeMutablePointer<OpaquePointer?>?
) -> nigh_status {
    status { () throws(NighError) in
        try Handles.create(session) { () throws(NighError) in
            try Session(
                serviceType: text(serviceType, "the service type"),
                displayName: optionalText(displayName, "the display name"),
                options: Settings(options).session,
                context: Handles.object(context, "the context") as Context)
        }
    }
}

@_cdecl("nigh_session_new_alongside") @implementation
public func nigh_session_new_alongside(
    _ other: OpaquePointer?, _ session: UnsafeMutablePointer<OpaquePointer?>?
) -> nigh_status {
    status { () throws(NighError) in
        try Handles.create(session) { () throws(NighError) in
            try Session(alongside: openSession(other))
        }
    }
}

@_cdecl("nigh_session_free") @implementation
public func nigh_session_free(_ session: OpaquePointer?) {
    Handles.remove(session, unless: { (session: Session) in session.context.isInherited })?.close()
}

@_cdecl("nigh_session_set_handler") @implementation
public func nigh_session_set_handler(
    _ session: OpaquePointer?, _ handler: nigh_session_event_fn?, _ user: UnsafeMutableRawPointer?,
    _ release: nigh_release_fn?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        let forwarder = Handler<SessionEvent> { [weak session] event in
            // A C session has no delegates, so this refuses every question and offer.
            guard let handler else { return session?.tellDelegates(event) ?? () }
            SessionLoan.lend(event) { handler($0, user) }
        } release: {
            release?(user)
        }
        try session.setHandler(forwarder)
    }
}

@_cdecl("nigh_session_local_peer") @implementation
public func nigh_session_local_peer(
    _ session: OpaquePointer?, _ peer: UnsafeMutablePointer<nigh_session_peer>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try sizedResult(peer, "peer").pointee = nigh_session_peer(session.localPeer)
    }
}

@_cdecl("nigh_session_drop") @implementation
public func nigh_session_drop(_ session: OpaquePointer?, _ peer: nigh_peer_id) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.drop(PeerID(rawValue: peer))
    }
}

@_cdecl("nigh_session_leave") @implementation
public func nigh_session_leave(_ session: OpaquePointer?) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.leave()
    }
}

@_cdecl("nigh_session_connected_peers") @implementation
public func nigh_session_connected_peers(
    _ session: OpaquePointer?, _ peers: UnsafeMutablePointer<nigh_session_peer>?, _ peerSize: Int,
    _ capacity: Int, _ count: UnsafeMutablePointer<Int>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try store(
            session.connectedPeers.map { nigh_session_peer($0) }, in: peers, stride: peerSize,
            "peer_size", capacity: capacity, count: count)
    }
}

@_cdecl("nigh_session_state") @implementation
public func nigh_session_state(
    _ session: OpaquePointer?, _ peer: nigh_peer_id, _ state: UnsafeMutablePointer<nigh_peer_state>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        let state = try required(state, "the pointer to the state")
        state.pointee =
            session.state(of: PeerID(rawValue: peer))?.number
            ?? nigh_peer_state(NIGH_PEER_STATE_NOT_CONNECTED)
    }
}

@_cdecl("nigh_session_medium") @implementation
public func nigh_session_medium(
    _ session: OpaquePointer?, _ peer: nigh_peer_id, _ medium: UnsafeMutablePointer<nigh_medium>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        let medium = try required(medium, "the pointer to the medium")
        medium.pointee = try session.medium(of: PeerID(rawValue: peer)).number
    }
}

@_cdecl("nigh_session_uses_datagrams") @implementation
public func nigh_session_uses_datagrams(
    _ session: OpaquePointer?, _ peer: nigh_peer_id, _ datagrams: UnsafeMutablePointer<Int32>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        let answer = try required(datagrams, "the pointer to the answer")
        answer.pointee = try session.usesDatagrams(with: PeerID(rawValue: peer)) ? 1 : 0
    }
}
