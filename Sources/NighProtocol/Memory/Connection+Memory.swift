import NighCore
import NighWire

/// Recognizing a remembered peer, and letting an accepted one remember this side.
extension Connection {
    /// The state directory is read for each handshake, since another process may have changed it.
    func beginRecognizing(_ keys: HandshakeKeys) {
        guard features?.contains(.memory) == true, let recall = environment.recall, let owner else {
            return beginDeciding(keys)
        }
        state = .recognizing(keys)
        acquaintance = Acquaintance(role: role, service: owner.service, keys: keys)
        var recollection = Recollection()
        environment.offload(
            { recollection = recall() }, { [weak self] in self?.prove(with: recollection) })
    }

    func receive(_ frame: Frame, recognizing keys: HandshakeKeys) throws(ProtocolError) {
        guard case .identity(let proof) = frame else {
            throw ProtocolError("the peer went on without its proof of identity")
        }
        try acquaintance?.take(proof: proof)
        judgeIfReady(keys)
    }

    func receive(introduction: IdentityFrame) throws(ProtocolError) {
        try acquaintance?.take(introduction: introduction)
        fileKey()
    }

    /// Call it when the application has accepted the code, and not for a connection that a layer
    /// accepts by itself: the key identifies this side for good.
    func introduce(filingAs filing: Introductions.Filing) {
        guard environment.recall != nil, acquaintance?.filing == nil else { return }
        environment.introductions.file(nil, as: filing)
        acquaintance?.filing = filing
        if let frame = acquaintance?.introduction { send(.identity(frame)) }
        fileKey()
    }

    private func prove(with recollection: Recollection) {
        guard case .recognizing(let keys) = state else { return }
        do throws(ProtocolError) {
            let proof = try withCrypto { try acquaintance?.recall(recollection) }
            if let proof { send(.identity(proof)) }
            judgeIfReady(keys)
        } catch {
            fail(error)
        }
    }

    private func judgeIfReady(_ keys: HandshakeKeys) {
        guard acquaintance?.canJudge == true else { return }
        remembered = acquaintance?.judge()
        beginDeciding(keys)
    }

    private func fileKey() {
        guard let filing = acquaintance?.filing, let key = acquaintance?.peerKey else { return }
        environment.introductions.file(key.bytes, as: filing)
    }
}

extension Node {
    /// For a layer that accepts connections by itself, once its application has accepted the code.
    package func introduce(to id: PeerID, filingAs filing: Introductions.Filing) {
        connections[id]?.introduce(filingAs: filing)
    }

    package var introductions: Introductions { environment.introductions }
}
