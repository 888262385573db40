import CNigh
import Nigh

/// A `nigh_event`, with the memory that it points to, for the length of one handler call.
struct EventLoan {
    private var event = nigh_event()
    private var lent: [Bytes] = []

    static func lend(_ source: ConnectionEvent, to body: (UnsafePointer<nigh_event>) -> Void) {
        var loan = EventLoan()
        let peer = loan.fill(from: source).map { loan.describe($0) }
        withUnsafePointer(to: peer ?? nigh_peer()) { pointer in
            loan.event.peer = peer == nil ? nil : pointer
            withUnsafePointer(to: loan.event, body)
        }
        withExtendedLifetime(loan.lent) {}
    }

    /// Returns the peer that the event concerns.
    private mutating func fill(from source: ConnectionEvent) -> Peer? {
        switch source {
        case .advertising(let endpoint, let medium, let port):
            let body = nigh_advertising_event(
                endpoint: text(endpoint), medium: medium.number, port: port ?? 0)
            set(NIGH_EVENT_ADVERTISING, body)
            return nil
        case .mediumError(let medium, let error):
            let body = nigh_medium_error_event(
                medium: medium.number, status: error.code.status, message: text(error.message))
            set(NIGH_EVENT_MEDIUM_ERROR, body)
            return nil
        case .found(let peer):
            set(NIGH_EVENT_PEER_FOUND, ())
            return peer
        case .lost(let peer):
            set(NIGH_EVENT_PEER_LOST, ())
            return peer
        case .ready(let peer):
            set(NIGH_EVENT_READY, ())
            return peer
        case .request(let peer, let question):
            set(NIGH_EVENT_REQUEST, nigh_request_event(question: question.rawValue))
            return peer
        case .verify(let peer, let question, let verification):
            set(NIGH_EVENT_VERIFY, describe(verification, question))
            return peer
        case .connected(let peer, let medium, let cipher):
            set(
                NIGH_EVENT_CONNECTED,
                nigh_connected_event(medium: medium.number, cipher: cipher.number))
            return peer
        case .connectionFailed(let peer, let cause):
            set(NIGH_EVENT_CONNECTION_FAILED, describe(cause))
            return peer
        case .disconnected(let peer, let cause):
            set(NIGH_EVENT_DISCONNECTED, describe(cause))
            return peer
        case .message(let peer, let id, let data):
            let body = nigh_message_event(payload: id.rawValue, data: bytes(data), len: data.count)
            set(NIGH_EVENT_MESSAGE, body)
            return peer
        case .offer(let peer, let offer):
            set(NIGH_EVENT_OFFER, describe(offer))
            return peer
        case .progress(let peer, let progress):
            let body = nigh_progress_event(
                payload: progress.id.rawValue, done: progress.done, total: length(progress.total),
                incoming: progress.isIncoming ? 1 : 0)
            set(NIGH_EVENT_PROGRESS, body)
            return peer
        case .sent(let peer, let result):
            set(NIGH_EVENT_SENT, describe(result))
            return peer
        case .received(let peer, let result):
            set(NIGH_EVENT_RECEIVED, describe(result))
            return peer
        }
    }

    /// Stores the member of the union that goes with `type`.
    private mutating func set<Body: BitwiseCopyable>(_ type: Int, _ body: Body) {
        let bodyOffset = MemoryLayout<nigh_event>.size - MemoryLayout.size(ofValue: event.as)
        event.type = nigh_event_type(type)
        event.size = UInt32(bodyOffset + MemoryLayout<Body>.size)
        withUnsafeMutableBytes(of: &event.as) { $0.storeBytes(of: body, as: Body.self) }
    }

    private mutating func describe(_ peer: Peer) -> nigh_peer {
        nigh_peer(
            size: UInt32(MemoryLayout<nigh_peer>.size), id: peer.id.rawValue,
            endpoint: text(peer.endpoint), name: text(peer.name), info: bytes(Bytes(peer.info)),
            info_len: peer.info.count)
    }

    private mutating func describe(_ verification: Verification, _ question: QuestionID)
        -> nigh_verify_event
    {
        nigh_verify_event(
            question: question.rawValue, code: text(verification.code),
            token: text(verification.token), fingerprint: text(verification.fingerprint),
            raw_token: bytes(Bytes(verification.rawToken)),
            raw_token_len: verification.rawToken.count, incoming: verification.isIncoming ? 1 : 0,
            suspect: verification.isSuspect ? 1 : 0)
    }

    private mutating func describe(_ cause: Disconnection) -> nigh_ended_event {
        nigh_ended_event(reason: cause.reason.number, message: text(cause.message))
    }

    private mutating func describe(_ offer: Offer) -> nigh_offer_event {
        nigh_offer_event(
            payload: offer.id.rawValue, kind: offer.kind.number, wire_id: offer.wireID,
            size: length(offer.size), modified_ms: offer.modifiedMilliseconds ?? 0,
            name: text(offer.name), folder: text(offer.folder))
    }

    private mutating func describe(_ result: PayloadResult) -> nigh_result_event {
        nigh_result_event(
            payload: result.id.rawValue, kind: result.kind.number,
            status: result.error?.code.status ?? nigh_status(NIGH_OK), done: result.done,
            message: text(result.error?.message ?? ""), path: result.rawPath.flatMap { text($0) })
    }

    private func length(_ value: UInt64?) -> Int64 { value.map(Int64.init(clamping:)) ?? -1 }

    private mutating func text(_ string: String) -> UnsafePointer<CChar>? {
        text(Array(string.utf8))
    }

    private mutating func text(_ content: [UInt8]) -> UnsafePointer<CChar>? {
        UnsafeRawPointer(bytes(Bytes(content + [0])))?.assumingMemoryBound(to: CChar.self)
    }

    /// Never nil, so that a caller may hand even an empty one to memcpy. A buffer does not move,
    /// so its address holds for as long as `lent` does.
    private mutating func bytes(_ content: Bytes) -> UnsafePointer<UInt8>? {
        let kept = content.isEmpty ? Bytes([0]) : content
        lent.append(kept)
        return kept.withUnsafeBytes { $0.baseAddress?.assumingMemoryBound(to: UInt8.self) }
    }
}
