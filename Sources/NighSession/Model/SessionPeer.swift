import NighCore

/// A device, as a session knows it. Two with one name are still two.
public struct SessionPeer: Hashable, Sendable, Identifiable, CustomStringConvertible {
    /// Every event carries a peer, so a copy is one reference.
    private final class Storage: Sendable {
        let id: PeerID
        let displayName: String
        let identity: String?

        init(id: PeerID, displayName: String, identity: String?) {
            self.id = id
            self.displayName = displayName
            self.identity = identity
        }
    }

    private let storage: Storage

    /// The same while the peer stays found, invited or a member.
    public var id: PeerID { storage.id }
    /// What it calls itself, with U+FFFD for what is not printable. It proves nothing.
    public var displayName: String { storage.displayName }
    /// Its public key, as 64 hex digits. Nil until it has proved that, or a member has vouched.
    public var identity: String? { storage.identity }

    public var description: String { displayName }

    init(id: PeerID, name: [UInt8], key: Key?) {
        storage = Storage(id: id, displayName: String(printing: name), identity: key?.bytes.hex)
    }

    public static func == (left: Self, right: Self) -> Bool { left.id == right.id }

    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}

/// An advertiser that a browser has found. Anyone nearby can forge all of this.
public struct NearbyPeer: Sendable, Equatable {
    public let peer: SessionPeer
    /// Printable text, as for a display name.
    public let discoveryInfo: [String: String]
    /// False if only Bluetooth hears the peer, and had no room for some of the pairs.
    public let isDiscoveryInfoComplete: Bool
    /// Where it was first heard.
    public let mediums: Set<Medium>
}
