import NighCore

/// Hears of the peers that a discoverer finds.
public protocol DiscovererDelegate: AnyObject {
    /// `peer.info` is the context of its advertisement.
    func discoverer(_ discoverer: Discoverer, didFind peer: Peer)

    /// A found peer's `mediums` changed, or its `signalStrength` moved markedly.
    func discoverer(_ discoverer: Discoverer, didUpdate peer: Peer)

    /// No medium hears the peer any more. A connection to it is not affected.
    func discoverer(_ discoverer: Discoverer, didLose peer: Peer)
}

extension DiscovererDelegate {
    public func discoverer(_ discoverer: Discoverer, didUpdate peer: Peer) {}
}

/// Finds advertisers for a manager, and asks them to connect. Releasing it stops the search.
public final class Discoverer: @unchecked Sendable {
    public let connectionManager: ConnectionManager

    private let lock = Lock()
    private weak var unsafeDelegate: (any DiscovererDelegate)?
    private var isDiscovering = false

    /// Held weakly.
    public var delegate: (any DiscovererDelegate)? {
        get { lock.withLock { unsafeDelegate } }
        set { lock.withLock { unsafeDelegate = newValue } }
    }

    public init(connectionManager: ConnectionManager) { self.connectionManager = connectionManager }

    deinit { stopDiscovery() }

    /// Forgets the peers found before.
    public func startDiscovery() throws(NighError) {
        try connectionManager.withNode { node throws(NighError) in
            try node.startDiscovery()
            isDiscovering = true
            connectionManager.listeners.withLock { $0.discoverer = self }
        }
    }

    /// The peers found so far can still be requested.
    public func stopDiscovery() {
        try? connectionManager.withNode { node in
            if isDiscovering { node.stopDiscovery() }
            isDiscovering = false
        }
    }

    /// Asks a found peer to connect. The manager's delegate hears of the code and the outcome.
    /// If the peer has asked too, the two requests become one connection.
    ///
    /// - Parameters:
    ///   - peer: One that is listed as found.
    ///   - info: The context that the peer sees, sent in clear. By default, the host name.
    ///   - timeout: Bounds the whole attempt. By default, `Options.decisionTimeout`.
    public func requestConnection(
        to peer: PeerID, using info: some Sequence<UInt8> = [], timeout: Duration? = nil
    ) throws(NighError) {
        let info = ConnectionManager.resolve(info: Array(info))
        try connectionManager.withNode { node throws(NighError) in
            try node.request(peer, info: info, timeout: timeout)
        }
    }

    /// Asks for a connection where discovery is blocked. `address` is numeric:
    /// "192.0.2.7:4000", "[2001:db8::7]:4000" or "[fe80::7%wlan0]:4000".
    @discardableResult
    public func requestConnection(
        toAddress address: String, using info: some Sequence<UInt8> = [], timeout: Duration? = nil
    ) throws(NighError) -> Peer {
        let info = ConnectionManager.resolve(info: Array(info))
        return try connectionManager.withNode { node throws(NighError) in
            try node.request(address: address, info: info, timeout: timeout)
        }
    }
}
