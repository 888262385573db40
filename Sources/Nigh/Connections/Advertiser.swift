import NighCore

/// Hears of the peers that ask an advertiser for a connection.
public protocol AdvertiserDelegate: AnyObject {
    /// `peer.info` is the context of its request. Accepting leads to the manager's delegate being
    /// asked about the code.
    func advertiser(
        _ advertiser: Advertiser, didReceiveConnectionRequestFrom peer: Peer,
        connectionRequestHandler: @escaping ReplyHandler)

    /// Peers can now find this side. It comes again if a conflict forces a new endpoint ID.
    func advertiser(
        _ advertiser: Advertiser, didStartAs endpoint: String, on medium: Medium, port: UInt16?)
}

extension AdvertiserDelegate {
    public func advertiser(
        _ advertiser: Advertiser, didStartAs endpoint: String, on medium: Medium, port: UInt16?
    ) {}
}

/// Makes a manager visible, and takes requests for it. Releasing it stops that.
public final class Advertiser: @unchecked Sendable {
    public let connectionManager: ConnectionManager

    private let lock = Lock()
    private weak var unsafeDelegate: (any AdvertiserDelegate)?
    private var isAdvertising = false

    /// Held weakly.
    public var delegate: (any AdvertiserDelegate)? {
        get { lock.withLock { unsafeDelegate } }
        set { lock.withLock { unsafeDelegate = newValue } }
    }

    public init(connectionManager: ConnectionManager) { self.connectionManager = connectionManager }

    deinit { stopAdvertising() }

    /// `info` is the context that discoverers see: at most 131 bytes, which anyone nearby can
    /// read. By default it is the host name.
    public func startAdvertising(using info: some Sequence<UInt8> = []) throws(NighError) {
        let info = ConnectionManager.resolve(info: Array(info))
        try connectionManager.withNode { node throws(NighError) in
            try node.startAdvertising(info: info)
            isAdvertising = true
            connectionManager.listeners.withLock { $0.advertiser = self }
        }
    }

    /// Connections, and attempts under way, carry on.
    public func stopAdvertising() {
        try? connectionManager.withNode { node in
            if isAdvertising { node.stopAdvertising() }
            isAdvertising = false
        }
    }
}
