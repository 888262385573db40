import NighCore

/// What a session needs of the node that carries it. See `NodeSettings.carriesSessions`.
extension Node {
    /// Starts advertising, or replaces the info. Bluetooth carries only its start.
    package func advertise(long info: [UInt8]) throws(NighError) {
        renewEndpointIfIdle()
        furtherInfo = Array(info.dropFirst(Advertisement.infoLimit))
        try advertise(Array(info.prefix(Advertisement.infoLimit)))
    }

    /// The way to a found peer, which stays usable when discovery stops.
    package func route(toFound id: PeerID) -> (any Route)? { directory.lookUp(id)?.route }

    package func route(to address: String) throws(NighError) -> any Route {
        for driver in drivers {
            if let route = try driver.route(to: address) { return route }
        }
        throw NighError(.unavailable, "connecting by address needs the LAN medium")
    }

    package func route(toOffered address: OfferedAddress) -> (any Route)? {
        upgrades?.driver.route(toOffered: [address])
    }

    /// The caller keeps the time, and ends the attempt with `abandon`.
    package func call(_ route: any Route, info: [UInt8]) throws(NighError) -> PeerID {
        let peer = Peer(id: PeerID(rawValue: environment.nextID()), endpoint: nil, info: [])
        try dial(route, to: peer, endpoint: nil, info: info, timeout: Limits.longFarewellTime)
        return peer.id
    }

    /// Hangs up without a farewell. What arrived whole is still stored.
    package func abandon(_ id: PeerID, because cause: Disconnection) {
        connections[id]?.abandon(cause)
    }

    package func remoteAddress(of id: PeerID) -> String? {
        connections[id]?.incoming?.link.remoteAddress
    }

    package func endProbation(of id: PeerID) {
        guard let connection = connections[id] else { return }
        connection.isOnProbation = false
        connection.channel?.frameLimit = Limits.frame
        connection.incoming?.frameLimit = Limits.frame
    }

    /// Replaces the dialler's choice, for this end.
    package func setKeepAlive(_ policy: KeepAlivePolicy, of id: PeerID) {
        connections[id]?.keepAlive = policy
        connections[id]?.setNeedsService()
    }

    /// After a no, a ready event follows.
    package func hasRoomForMessage(to id: PeerID) -> Bool {
        connections[id]?.transfers?.outbox.admits(.message(length: 0)) ?? true
    }

    /// Queues a message however full the queue is. Nil if the connection is over.
    @discardableResult
    package func enqueue(_ message: Bytes, to id: PeerID) -> PayloadID? {
        guard let outbox = connections[id]?.transfers?.outbox, outbox.isOpen else { return nil }
        let payload = PayloadID(rawValue: environment.nextID())
        outbox.enqueue(payload, .message(length: message.count), message: message, source: nil)
        return payload
    }

    package func takeFirstChunk(of payload: PayloadID, from id: PeerID) -> Bytes? {
        connections[id]?.transfers?.inbox.takeFirstChunk(of: payload)
    }
}
