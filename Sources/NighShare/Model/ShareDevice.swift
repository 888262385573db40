import NighCore

/// The icon that a device asks to be shown with. Later releases may add types.
public enum ShareDeviceType: UInt8, Sendable, CaseIterable {
    case unknown, phone, tablet, laptop, car, foldable, xr
}

/// A receiver that was found, or a sender that called. It chose its name and type itself.
public struct ShareDevice: Sendable, Equatable, Identifiable {
    /// Its `name` is the raw info as text, and not fit to show.
    public let peer: Peer
    /// Printable. Empty if the device hides it, or was dialled by address and is not nigh.
    public let name: String
    public let type: ShareDeviceType
    /// Whether it advertises that it scanned this side's QR code.
    public let isQRMatched: Bool

    /// What `send` takes, if the device was found.
    public var id: PeerID { peer.id }

    package init(peer: Peer, name: String, type: ShareDeviceType, isQRMatched: Bool) {
        self.peer = peer
        self.name = name
        self.type = type
        self.isQRMatched = isQRMatched
    }
}
