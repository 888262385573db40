import NighCore

/// Finds the advertisers of a service, with a querier for each link. An endpoint is found once,
/// and lost when no link has it any more.
package final class Browser: Machine {
    package static let endpointsPerLink = Cache.instanceLimit

    private struct Listing {
        var info: [UInt8]?
        /// By link.
        var sightings: [Int: Sighting] = [:]
    }

    private let naming: NearbyNaming
    private let random: Randomness
    private var queriers: [Int: Querier] = [:]
    private var listings: [EndpointID: Listing] = [:]

    package init(service: Service, random: Randomness) {
        naming = NearbyNaming(service)
        self.random = random
    }

    package var deadline: Instant? { queriers.values.compactMap(\.deadline).min() }

    /// Asks whether an endpoint is still there, and loses it if it does not say.
    package func reconfirm(_ endpoint: EndpointID, now: Instant) {
        for link in Array(queriers.keys) { queriers[link]?.reconfirm(endpoint, now: now) }
    }

    package func join(_ link: LocalLink, now: Instant) -> [Action] {
        if queriers[link.index] == nil {
            queriers[link.index] = Querier(naming: naming, on: link, random: random)
        }
        return run(link.index) { $0.restart(on: link, now: now) }
    }

    package func leave(link: Int) -> [Action] {
        let sightings = queriers.removeValue(forKey: link)?.cache.sightings ?? [:]
        return sightings.flatMap { merge(Cache.Change(endpoint: $0, old: $1, new: nil), on: link) }
    }

    package func receive(
        _ message: Message, from source: SocketAddress, isOneShot: Bool, now: Instant
    ) -> [Action] {
        run(source.link) { $0.receive(message, from: source, isOneShot: isOneShot, now: now) }
    }

    package func wake(now: Instant) -> [Action] {
        queriers.keys.sorted().flatMap { link in run(link) { $0.wake(now: now) } }
    }

    private func run(_ link: Int, _ step: (inout Querier) -> Querier.Output) -> [Action] {
        guard var querier = queriers.removeValue(forKey: link) else { return [] }
        let wasCrowded = querier.cache.hasOverflowed
        let output = step(&querier)
        queriers[link] = querier
        return output.packets.map(Action.send) + output.changes.flatMap { merge($0, on: link) }
            + (querier.cache.hasOverflowed && !wasCrowded ? [.crowded(link: link)] : [])
    }

    private func merge(_ change: Cache.Change, on link: Int) -> [Action] {
        let endpoint = change.endpoint
        var listing = listings.removeValue(forKey: endpoint) ?? Listing()
        listing.sightings[link] = change.new
        guard !listing.sightings.isEmpty else { return [.lost(endpoint)] }
        var actions = [Action.located(endpoint, targets(of: listing))]
        // Links learn of new info at different times, so only a link's own news counts.
        if let info = change.new?.info, info != change.old?.info, info != listing.info {
            listing.info = info
            actions.append(.found(Advertisement(endpoint: endpoint, info: info)))
        }
        listings[endpoint] = listing
        return actions
    }

    /// Neighbours before routed addresses, IPv4 before IPv6, and loopback before other links.
    private func targets(of listing: Listing) -> [SocketAddress] {
        func rank(_ target: SocketAddress) -> (Int, IPAddress.Family, Int) {
            let isOnLink = queriers[target.link]?.link.isOnLink(target.ip) == true
            return (isOnLink ? 0 : 1, target.ip.family, target.ip.isLoopback ? 0 : target.link)
        }
        return listing.sightings.flatMap { link, sighting in
            sighting.addresses.map { SocketAddress($0, port: sighting.port, link: link) }
        }.sorted { rank($0) < rank($1) }
    }
}
