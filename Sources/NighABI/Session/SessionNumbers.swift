import CNigh
import Nigh

// The header's form of a session's values.

extension Departure.Reason {
    var number: nigh_reason {
        switch self {
        case .closed: nigh_reason(NIGH_REASON_CLOSED)
        case .left: nigh_reason(NIGH_REASON_LEFT)
        case .declined: nigh_reason(NIGH_REASON_DECLINED)
        case .rejected: nigh_reason(NIGH_REASON_REJECTED)
        case .lost: nigh_reason(NIGH_REASON_LOST)
        case .timedOut: nigh_reason(NIGH_REASON_TIMED_OUT)
        case .protocolError: nigh_reason(NIGH_REASON_PROTOCOL_ERROR)
        case .unreachable: nigh_reason(NIGH_REASON_UNREACHABLE)
        case .refused: nigh_reason(NIGH_REASON_REFUSED)
        case .dropped: nigh_reason(NIGH_REASON_DROPPED)
        case .expelled: nigh_reason(NIGH_REASON_EXPELLED)
        case .full: nigh_reason(NIGH_REASON_FULL)
        }
    }
}

extension PeerState {
    var number: nigh_peer_state {
        switch self {
        case .notConnected: nigh_peer_state(NIGH_PEER_STATE_NOT_CONNECTED)
        case .connecting: nigh_peer_state(NIGH_PEER_STATE_CONNECTING)
        case .connected: nigh_peer_state(NIGH_PEER_STATE_CONNECTED)
        }
    }
}

extension SendMode {
    var number: nigh_send_mode {
        switch self {
        case .reliable: nigh_send_mode(NIGH_SEND_RELIABLE)
        case .unreliable: nigh_send_mode(NIGH_SEND_UNRELIABLE)
        }
    }
}

extension nigh_session_peer {
    init(_ peer: SessionPeer) {
        self.init()
        size = UInt32(MemoryLayout<Self>.size)
        id = peer.id.rawValue
        withUnsafeMutableBytes(of: &display_name) { store(peer.displayName, in: $0) }
        withUnsafeMutableBytes(of: &identity) { store(peer.identity ?? "", in: $0) }
    }
}
