import NighCore

/// Payloads, handed to the connections that they concern.
extension Node {
    package func send(_ message: Bytes, to peers: [PeerID]) throws(NighError) -> PayloadID {
        try Self.check(messageLength: UInt(message.count))
        return try send(.message(length: message.count), message: message, to: peers) { _ in [] }
    }

    package func sendStream(
        to peers: [PeerID], makeSource: () throws(NighError) -> any PayloadSource
    ) throws(NighError) -> PayloadID {
        try send(.stream, to: peers) { takers throws(NighError) in
            StreamFanOut.split(try makeSource(), into: takers.count, on: environment.scheduler)
        }
    }

    /// Each peer reads the file at its own pace, through a source of its own.
    package func sendFile(
        _ path: PayloadPath, holdsDescriptor: Bool, to peers: [PeerID],
        makeSource: (PeerID) -> any PayloadSource
    ) throws(NighError) -> PayloadID {
        try send(.file(path, holdsDescriptor: holdsDescriptor), to: peers) { $0.map(makeSource) }
    }

    package func accept(
        _ id: PayloadID, makeSink: (Peer, Offer) throws(NighError) -> any PayloadSink
    ) throws(NighError) {
        for connection in connections.values
        where try connection.transfers?.inbox.accept(id, makeSink: makeSink) == true {
            return
        }
        throw Self.unknownPayload
    }

    package func cancel(_ id: PayloadID, for peer: PeerID?) throws(NighError) {
        var isKnown = false
        for connection in allConnections where peer == nil || connection.peer?.id == peer {
            guard let transfers = connection.transfers else { continue }
            if transfers.outbox.cancel(id) || transfers.inbox.cancel(id) { isKnown = true }
        }
        guard isKnown else { throw Self.unknownPayload }
    }

    /// For callers to use before they copy a message.
    package static func check(messageLength: UInt) throws(NighError) {
        guard messageLength <= Limits.message else {
            throw NighError(
                .tooLarge,
                "a message holds at most \(Limits.message) bytes, not \(messageLength); send it as "
                    + "a file or a stream")
        }
    }

    private static var unknownPayload: NighError {
        NighError(.unknownID, "that payload has ended, or never existed")
    }

    private func send(
        _ shape: PayloadShape, message: Bytes = Bytes(), to peers: [PeerID],
        makeSources: ([PeerID]) throws(NighError) -> [any PayloadSource]
    ) throws(NighError) -> PayloadID {
        guard !peers.isEmpty else { throw NighError(.invalidArgument, "name at least one peer") }
        var takers: [(peer: PeerID, outbox: Outbox)] = []
        var refusals: [(peer: PeerID, error: NighError)] = []
        var seen: Set<PeerID> = []
        for peer in peers where peers.count == 1 || seen.insert(peer).inserted {
            do { takers.append((peer, try outbox(of: peer, for: shape))) } catch {
                refusals.append((peer, error))
            }
        }
        if takers.isEmpty, let first = refusals.first {
            throw refusals.first { $0.error.code == .full }?.error ?? first.error
        }

        let id = PayloadID(rawValue: environment.nextID())
        var sources = try makeSources(takers.map(\.peer))[...]
        for taker in takers {
            taker.outbox.enqueue(id, shape, message: message, source: sources.popFirst())
        }
        for refusal in refusals {
            let peer =
                connections[refusal.peer]?.peer ?? Peer(id: refusal.peer, endpoint: nil, info: [])
            let result = PayloadResult(id: id, kind: shape.kind, done: 0, error: refusal.error)
            environment.events.post(.sent(peer, result))
        }
        return id
    }

    private func outbox(of peer: PeerID, for shape: PayloadShape) throws(NighError) -> Outbox {
        guard let outbox = connections[peer]?.transfers?.outbox, outbox.isOpen else {
            throw Self.notConnected
        }
        guard !environment.events.isFullOfResults else {
            awaitingReady.insert(peer)
            throw NighError(.full, "too many results wait; dispatch events until a ready event")
        }
        guard outbox.admits(shape) else {
            throw NighError(.full, "the peer's send queue is full; wait for its ready event")
        }
        return outbox
    }
}
