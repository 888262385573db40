/// Another device. It chose its endpoint and info itself, so neither is proof of who it is.
public struct Peer: Hashable, Sendable, Identifiable {
    /// The same while the peer stays found or connected.
    public let id: PeerID
    /// Its endpoint ID, escaped for display. Empty if it was dialled by address and does not say.
    public let endpoint: String
    /// The context bytes of its advertisement or request.
    public let info: [UInt8]
    /// `info` as printable text, with U+FFFD for what is not.
    public let name: String

    package init(id: PeerID, endpoint: EndpointID?, info: [UInt8]) {
        self.id = id
        self.endpoint = endpoint?.description ?? ""
        self.info = info
        self.name = String(printing: info)
    }

    public static func == (left: Peer, right: Peer) -> Bool { left.id == right.id }

    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}
