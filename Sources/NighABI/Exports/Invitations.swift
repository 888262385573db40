// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

private func discoveryInfo(_ pairs: UnsafePointer<nigh_info_pair>?, _ count: Int) throws(NighError)
    -> [String: String]
{
    var info: [String: String] = [:]
    let given = try elements(
        pairs, count: count, atMost: Session.discoveryInfoLimit, "discovery_info")
    for (index, pair) in given.enumerated() {
        let key = try text(pair.key, "discovery_info[\(index)].key")
        let value = try text(pair.value, "discovery_info[\(index)].value")
        guard info.updateValue(value, forKey: key) == nil else {
            throw NighError(
                .invalidArgument, "discovery_info[\(index)] repeats an earlier key; give each once")
        }
    }
    return info
}

/// Question ids are unique, so the caller need not say which kind it answers.
private func answer(_ handle: OpaquePointer?, _ number: nigh_question_id, accepting: Bool)
    -> nigh_status
{
    withSession(handle) { session throws(NighError) in
        let question = QuestionID(rawValue: number)
        do throws(NighError) {
            try session.answer(question, accepting: accepting)
        } catch {
            guard error.code == .unknownID else { throw error }
            try session.answer(invitation: question, joining: accepting ? session : nil)
        }
    }
}

@_cdecl("nigh_session_start_advertising") @implementation
public func nigh_session_start_advertising(
    _ session: OpaquePointer?, _ pairs: UnsafePointer<nigh_info_pair>?, _ count: Int
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.startAdvertising(discoveryInfo: discoveryInfo(pairs, count))
    }
}

@_cdecl("nigh_session_stop_advertising") @implementation
public func nigh_session_stop_advertising(_ session: OpaquePointer?) -> nigh_status {
    withSession(session) { session throws(NighError) in try session.stopAdvertising() }
}

@_cdecl("nigh_session_start_browsing") @implementation
public func nigh_session_start_browsing(_ session: OpaquePointer?) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.startBrowsing()
    }
}

@_cdecl("nigh_session_stop_browsing") @implementation
public func nigh_session_stop_browsing(_ session: OpaquePointer?) -> nigh_status {
    withSession(session) { session throws(NighError) in try session.stopBrowsing() }
}

@_cdecl("nigh_session_invite") @implementation
public func nigh_session_invite(
    _ session: OpaquePointer?, _ peer: nigh_peer_id, _ context: UnsafeRawPointer?, _ length: Int,
    _ timeoutMilliseconds: UInt32
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.invite(
            PeerID(rawValue: peer),
            context: bytes(context, count: length, atMost: Session.contextLimit, "the context"),
            timeout: timeLimit(timeoutMilliseconds))
    }
}

@_cdecl("nigh_session_invite_address") @implementation
public func nigh_session_invite_address(
    _ session: OpaquePointer?, _ address: UnsafePointer<CChar>?, _ context: UnsafeRawPointer?,
    _ length: Int, _ timeoutMilliseconds: UInt32, _ peer: UnsafeMutablePointer<nigh_peer_id>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        let invited = try session.invite(
            address: text(address, "the address"),
            context: bytes(context, count: length, atMost: Session.contextLimit, "the context"),
            timeout: timeLimit(timeoutMilliseconds))
        peer?.pointee = invited.id.rawValue
    }
}

@_cdecl("nigh_session_cancel_invitation") @implementation
public func nigh_session_cancel_invitation(_ session: OpaquePointer?, _ peer: nigh_peer_id)
    -> nigh_status
{
    withSession(session) { session throws(NighError) in
        try session.cancelInvitation(to: PeerID(rawValue: peer))
    }
}

@_cdecl("nigh_session_accept") @implementation
public func nigh_session_accept(_ session: OpaquePointer?, _ question: nigh_question_id)
    -> nigh_status
{
    answer(session, question, accepting: true)
}

@_cdecl("nigh_session_reject") @implementation
public func nigh_session_reject(_ session: OpaquePointer?, _ question: nigh_question_id)
    -> nigh_status
{
    answer(session, question, accepting: false)
}
