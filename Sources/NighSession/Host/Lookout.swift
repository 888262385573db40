import NighCore

/// Runs discovery, for the application's browser and for members that must be found again.
final class Lookout {
    private struct Listing {
        let contact: Contact
        var lastCheck: Instant
        var check: (any Dial)?
    }

    /// Namesakes that start together must not all check each other.
    private static let checkInterval: Duration = .seconds(2)

    /// The session that hears of found peers.
    private(set) weak var browser: Group?

    private unowned let host: Host
    private var isDiscovering = false
    private var hasFailed = false
    /// All that discovery hears, by endpoint.
    private var sightings: [String: Peer] = [:]
    /// What the application was told. It stays when browsing stops, so that it can still invite.
    private var listings: [String: Listing] = [:]

    init(host: Host) { self.host = host }

    func startBrowsing(for group: Group) throws(NighError) {
        guard browser == nil else {
            throw NighError(.invalidState, "already browsing; stop that first")
        }
        if !isDiscovering { try host.node?.startDiscovery() }
        isDiscovering = true
        browser = group
        // The contacts outlive the list for a moment, so that they keep their ids.
        let earlier = listings
        for listing in earlier.values { listing.check?.cancel() }
        listings = [:]
        for peer in sightings.values.sorted(by: { $0.id.rawValue < $1.id.rawValue }) { list(peer) }
        withExtendedLifetime(earlier) {}
    }

    func stopBrowsing() {
        browser = nil
        update()
    }

    /// A scan disturbs other Bluetooth devices, so it runs only while something waits for it.
    func update() {
        let isNeeded = browser != nil || host.groups.contains(where: \.needsDiscovery)
        if !isNeeded { hasFailed = false }
        guard isNeeded != isDiscovering, !hasFailed, let node = host.node else { return }
        guard isNeeded else {
            for (endpoint, peer) in sightings { remember(peer, at: endpoint) }
            (sightings, isDiscovering) = ([:], false)
            return node.stopDiscovery()
        }
        do {
            try node.startDiscovery()
            isDiscovering = true
        } catch {
            hasFailed = true
            host.log(.warning, "cannot look for the session's members: \(error)")
        }
    }

    func route(to contact: Contact) -> (any Route)? {
        if let peer = sightings[contact.endpoint], let route = host.node?.route(toFound: peer.id) {
            contact.route = route
        }
        return contact.route
    }

    func found(_ peer: Peer) {
        guard isDiscovering else { return }
        sightings[peer.endpoint] = peer
        list(peer)
        for group in host.groups { group.sighted(peer.endpoint) }
    }

    func lost(_ peer: Peer) {
        sightings[peer.endpoint] = nil
        guard browser != nil, let contact = unlist(peer.endpoint) else { return }
        // If only its info has changed, it is found again in this turn, and keeps its id.
        host.scheduler.soon { withExtendedLifetime(contact) {} }
    }

    func failed(on medium: Medium, _ error: NighError) {
        browser?.events.post(.cannotBrowse(medium, error))
    }

    /// A key speaks from one endpoint, so its other entries are from before a restart.
    func proved(_ key: Key, at endpoint: String) {
        for (other, listing) in listings where listing.contact.key == key && other != endpoint {
            unlist(other)
        }
    }

    private func remember(_ peer: Peer, at endpoint: String) {
        if let contact = host.contacts.first(where: { $0.endpoint == endpoint }) {
            _ = route(to: contact)
        }
    }

    private func list(_ peer: Peer) {
        guard let browser, let announcement = Announcement(decoding: peer.info) else { return }
        let contact = host.contacts.advertising(as: peer.endpoint, name: announcement.name)
        _ = route(to: contact)
        for (endpoint, listing) in listings where listing.contact.name == announcement.name {
            check(endpoint)
        }
        listings[peer.endpoint] = Listing(contact: contact, lastCheck: host.now)
        browser.events.post(
            .found(
                NearbyPeer(
                    peer: contact.peer, discoveryInfo: announcement.info,
                    isDiscoveryInfoComplete: announcement.isComplete, mediums: peer.mediums)))
    }

    @discardableResult
    private func unlist(_ endpoint: String) -> Contact? {
        guard let listing = listings.removeValue(forKey: endpoint) else { return nil }
        listing.check?.cancel()
        browser?.events.post(.lost(listing.contact.peer))
        return listing.contact
    }

    /// A namesake may be this entry's program, killed and started again. mDNS takes ten seconds to
    /// notice, but a port that nobody holds refuses a call at once.
    private func check(_ endpoint: String) {
        guard let listing = listings[endpoint], listing.check == nil,
            listing.lastCheck + Self.checkInterval <= host.now,
            sightings[endpoint]?.mediums == [.lan], let route = route(to: listing.contact)
        else { return }
        listings[endpoint]?.lastCheck = host.now
        listings[endpoint]?.check = route.dial { [weak self] result in
            self?.listings[endpoint]?.check = nil
            switch result {
            case .success(let link): link.close()
            case .failure(let cause): if cause.reason == .unreachable { self?.unlist(endpoint) }
            }
        }
    }
}
