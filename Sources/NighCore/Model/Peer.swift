/// Another device. It chose its endpoint and info itself, so neither is proof of who it is.
public struct Peer: Hashable, Sendable, Identifiable, CustomStringConvertible {
    /// Every event carries a peer, so a copy is one reference.
    private final class Storage: Sendable {
        let id: PeerID
        let info: [UInt8]
        let endpoint: String
        let name: String
        let mediums: Set<Medium>
        let signalStrength: Int?
        let terminated: (endpoint: Bytes, name: Bytes, info: Bytes)

        init(
            id: PeerID, endpoint: String, info: [UInt8], mediums: Set<Medium>, signalStrength: Int?
        ) {
            self.mediums = mediums
            self.signalStrength = signalStrength
            self.id = id
            self.info = info
            self.endpoint = endpoint
            name = String(printing: info)
            terminated = (Bytes(endpoint.utf8 + [0]), Bytes(name.utf8 + [0]), Bytes(info + [0]))
        }
    }

    private let storage: Storage

    /// The same while the peer stays found or connected.
    public var id: PeerID { storage.id }
    /// Its endpoint ID, escaped for display. It may be empty if the peer was dialled by address.
    public var endpoint: String { storage.endpoint }
    /// The context bytes of its advertisement or request.
    public var info: [UInt8] { storage.info }
    /// `info` as printable text, with U+FFFD for what is not.
    public var name: String { storage.name }
    /// Where discovery hears it. Empty except in a found or updated peer.
    public var mediums: Set<Medium> { storage.mediums }
    /// In dBm, if a Bluetooth medium hears it. Nil except in a found or updated peer.
    public var signalStrength: Int? { storage.signalStrength }

    public var description: String { "\(name) (\(endpoint))" }

    /// Each followed by a NUL, at addresses that hold for as long as the peer does.
    package var terminated: (endpoint: Bytes, name: Bytes, info: Bytes) { storage.terminated }

    package init(
        id: PeerID, endpoint: EndpointID?, info: [UInt8], mediums: Set<Medium> = [],
        signalStrength: Int? = nil
    ) {
        storage = Storage(
            id: id, endpoint: endpoint?.description ?? "", info: info, mediums: mediums,
            signalStrength: signalStrength)
    }

    private init(storage: Storage) { self.storage = storage }

    /// The same peer, known by another id.
    package func under(_ id: PeerID) -> Peer {
        Peer(
            storage: Storage(
                id: id, endpoint: endpoint, info: info, mediums: mediums,
                signalStrength: signalStrength))
    }

    public static func == (left: Peer, right: Peer) -> Bool { left.id == right.id }

    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}
