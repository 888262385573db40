import CNigh
import Nigh

/// A `nigh_event`, with the memory that it points to, for the length of one handler call.
struct EventLoan {
    private var event = nigh_event()
    private var lent: [Bytes] = []

    static func lend(_ source: ConnectionEvent, to body: (UnsafePointer<nigh_event>) -> Void) {
        var loan = EventLoan()
        let peer = loan.fill(from: source)
        withUnsafePointer(to: peer.map(describe) ?? nigh_peer()) { pointer in
            loan.event.peer = peer == nil ? nil : pointer
            withUnsafePointer(to: loan.event, body)
        }
        withExtendedLifetime((source, loan.lent)) {}
    }

    private static func describe(_ peer: Peer) -> nigh_peer {
        let fields = peer.terminated
        return nigh_peer(
            size: UInt32(MemoryLayout<nigh_peer>.size), id: peer.id.rawValue,
            endpoint: fields.endpoint.address(), name: fields.name.address(),
            info: fields.info.address(), info_len: fields.info.count - 1,
            mediums: peer.mediums.reduce(0) { $0 | $1.number },
            signal_strength: Int32(clamping: peer.signalStrength ?? NIGH_SIGNAL_UNKNOWN))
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
        case .updated(let peer):
            set(NIGH_EVENT_PEER_UPDATED, ())
            return peer
        case .mediumChanged(let peer, let medium):
            set(NIGH_EVENT_MEDIUM_CHANGED, nigh_medium_changed_event(medium: medium.number))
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
            let body = nigh_message_event(
                payload: id.rawValue, data: data.address(), len: data.count)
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

    private mutating func describe(_ verification: Verification, _ question: QuestionID)
        -> nigh_verify_event
    {
        nigh_verify_event(
            question: question.rawValue, code: text(verification.code),
            token: text(verification.token), fingerprint: text(verification.fingerprint),
            raw_token: keep(verification.rawToken),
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
            message: result.error.map { text($0.message) } ?? Bytes().address(),
            path: result.rawPath.map { keep($0 + [0]) })
    }

    private func length(_ value: UInt64?) -> Int64 { value.map(Int64.init(clamping:)) ?? -1 }

    private mutating func text(_ string: String) -> UnsafePointer<CChar> { keep(string.utf8 + [0]) }

    private mutating func keep<Element>(_ content: [UInt8]) -> UnsafePointer<Element> {
        let bytes = Bytes(content)
        lent.append(bytes)
        return bytes.address()
    }
}

extension Bytes {
    /// Holds for as long as these bytes are kept. For none it is an empty string, never NULL, so
    /// that a caller may hand it to memcpy.
    fileprivate func address<Element>() -> UnsafePointer<Element> {
        let nothing = UnsafeRawPointer(("" as StaticString).utf8Start)
        let start = withUnsafeBytes { $0.isEmpty ? nothing : $0.baseAddress ?? nothing }
        return start.assumingMemoryBound(to: Element.self)
    }
}
