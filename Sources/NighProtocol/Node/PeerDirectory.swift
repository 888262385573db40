import NighCore

/// The peers that discovery has found: one entry each, however many mediums hear them.
///
/// What the application was told is kept apart from what is true. While it is behind, changes
/// only mark entries, so that a flood of advertisements cannot grow its queue.
final class PeerDirectory {
    private final class Entry {
        let id: PeerID
        let endpoint: EndpointID
        var info: [UInt8] = []
        var routes: [Medium: any Route] = [:]
        var reported: Peer?

        init(id: PeerID, endpoint: EndpointID) {
            self.id = id
            self.endpoint = endpoint
        }
    }

    private let events: any EventSink
    private var entries: [EndpointID: Entry] = [:]
    private var unreported: Set<EndpointID> = []

    init(events: any EventSink) { self.events = events }

    func id(of endpoint: EndpointID) -> PeerID? { entries[endpoint]?.id }

    /// The peer and its best route, if it can be dialled.
    func lookUp(_ id: PeerID) -> (peer: Peer, endpoint: EndpointID, route: any Route)? {
        guard let entry = entries.values.first(where: { $0.id == id }),
            let route = Medium.allCases.lazy.compactMap({ entry.routes[$0] }).first
        else { return nil }
        return (Peer(id: id, endpoint: entry.endpoint, info: entry.info), entry.endpoint, route)
    }

    func add(_ advertisement: Advertisement, as id: PeerID, route: any Route, on medium: Medium) {
        let entry =
            entries[advertisement.endpoint] ?? Entry(id: id, endpoint: advertisement.endpoint)
        entries[entry.endpoint] = entry
        entry.info = advertisement.info
        entry.routes[medium] = route
        report(entry)
    }

    func remove(_ endpoint: EndpointID, from medium: Medium) {
        guard let entry = entries[endpoint] else { return }
        entry.routes[medium] = nil
        report(entry)
    }

    func removeAll() {
        entries = [:]
        unreported = []
    }

    func catchUp() {
        let pending = unreported.compactMap { entries[$0] }
        unreported = []
        for entry in pending.sorted(by: { $0.id.rawValue < $1.id.rawValue }) { report(entry) }
    }

    private func report(_ entry: Entry) {
        if !events.isBehind {
            if let told = entry.reported, entry.routes.isEmpty || told.info != entry.info {
                entry.reported = nil
                events.post(.lost(told))
            }
            if entry.reported == nil, !entry.routes.isEmpty {
                let peer = Peer(id: entry.id, endpoint: entry.endpoint, info: entry.info)
                entry.reported = peer
                events.post(.found(peer))
            }
        } else {
            unreported.insert(entry.endpoint)
        }
        if entry.routes.isEmpty, entry.reported == nil {
            entries[entry.endpoint] = nil
            unreported.remove(entry.endpoint)
        }
    }
}
