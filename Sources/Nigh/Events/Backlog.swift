import NighCore

/// Keeps a manager's undelivered events within bounds, however slowly the application takes them.
struct Backlog {
    private struct Transfer: Hashable {
        let peer: PeerID
        let payload: PayloadID
    }

    /// Turns on at its limit and off at half of it, so that it does not flap.
    struct Gauge {
        let limit: Int
        var level = 0
        var isHigh = false

        /// Returns whether it has just turned off.
        mutating func add(_ amount: Int) -> Bool {
            let wasHigh = isHigh
            level += amount
            isHigh = level >= limit || (wasHigh && level > limit / 2)
            return wasHigh && !isHigh
        }
    }

    /// What an event costs besides a message's buffer.
    private static let eventOverhead = 256

    private var bytes = Gauge(limit: 4 << 20)
    /// Far more than fit in `bytes`, so that answering each waiting message never runs into it.
    private var results = Gauge(limit: 1 << 16)
    private var latestProgress: [Transfer: PayloadProgress] = [:]

    var isBehind: Bool { bytes.isHigh }
    var isFullOfResults: Bool { results.isHigh }

    /// Returns false if the event was merged into one that already waits.
    mutating func enter(_ event: ConnectionEvent) -> Bool {
        if case .progress(let peer, let progress) = event {
            let transfer = Transfer(peer: peer.id, payload: progress.id)
            return latestProgress.updateValue(progress, forKey: transfer) == nil
        }
        _ = count(event, sign: 1)
        return true
    }

    /// Returns the event up to date, and whether something that was held back may now go on.
    mutating func leave(_ event: ConnectionEvent) -> (ConnectionEvent, hasCaughtUp: Bool) {
        guard case .progress(let peer, let progress) = event else {
            return (event, count(event, sign: -1))
        }
        let latest = latestProgress.removeValue(
            forKey: Transfer(peer: peer.id, payload: progress.id))
        return (.progress(peer, latest ?? progress), false)
    }

    private mutating func count(_ event: ConnectionEvent, sign: Int) -> Bool {
        var cost = Self.eventOverhead
        if case .message(_, _, let data) = event { cost += data.footprint }
        if case .request(let peer, _) = event { cost += 4 * peer.info.count }
        var hasCaughtUp = bytes.add(sign * cost)
        if case .sent = event, results.add(sign) { hasCaughtUp = true }
        return hasCaughtUp
    }
}
