import NighCore
import NighSession

/// Hears of the peers that a browser finds. Only the first two methods are required.
public protocol SessionBrowserDelegate: AnyObject {
    /// A peer whose discovery info changes is lost, and then found again.
    func browser(_ browser: SessionBrowser, didFind nearby: NearbyPeer)

    /// The peer is no longer visible. If it is a member, it stays one.
    func browser(_ browser: SessionBrowser, didLose peer: SessionPeer)

    /// Browsing cannot start, or go on, over `medium`. The others carry on.
    func browser(_ browser: SessionBrowser, medium: Medium, didFail error: NighError)
}

extension SessionBrowserDelegate {
    public func browser(_ browser: SessionBrowser, medium: Medium, didFail error: NighError) {}
}

/// Finds the visible peers of a session's service type, and invites them. Releasing it stops the
/// search.
public final class SessionBrowser: @unchecked Sendable {
    public let session: Session

    private let lock = Lock()
    private weak var unsafeDelegate: (any SessionBrowserDelegate)?
    private var isBrowsing = false

    /// Held weakly.
    public var delegate: (any SessionBrowserDelegate)? {
        get { lock.withLock { unsafeDelegate } }
        set { lock.withLock { unsafeDelegate = newValue } }
    }

    public init(session: Session) { self.session = session }

    deinit { stopBrowsing() }

    /// Forgets the peers found before. Throws `invalidState` while a browser of the same local peer
    /// is started.
    public func startBrowsing() throws(NighError) {
        try session.withGroup { group throws(NighError) in
            try group.startBrowsing()
            isBrowsing = true
            session.listeners.withLock { $0.browser = self }
        }
    }

    /// The peers found so far can still be invited.
    public func stopBrowsing() {
        try? session.withGroup { group in
            if isBrowsing { group.stopBrowsing() }
            isBrowsing = false
        }
    }

    /// Invites a found peer. The session's delegate hears of the code and the outcome. It does
    /// nothing if the peer is connecting or connected, and accepts if the peer has invited too.
    ///
    /// - Parameters:
    ///   - peer: One that is listed as found.
    ///   - other: The session to invite it to: by default the browser's, or one alongside that.
    ///   - context: What the peer sees with the invitation. It is encrypted, but goes out before
    ///     the code is compared.
    ///   - timeout: How long the peer has to accept.
    public func invite(
        _ peer: PeerID, to other: Session? = nil, withContext context: some Sequence<UInt8> = [],
        timeout: Duration = Session.defaultInvitationTimeout
    ) throws(NighError) {
        let context = Array(context)
        try session.withGroup(of: other ?? session) { group throws(NighError) in
            try group.invite(peer, context: context, timeout: timeout)
        }
    }

    /// Invites a visible peer where discovery is blocked. `address` is numeric, such as
    /// "192.0.2.7:4000". The peer has no name until it answers.
    @discardableResult
    public func invite(
        address: String, to other: Session? = nil, withContext context: some Sequence<UInt8> = [],
        timeout: Duration = Session.defaultInvitationTimeout
    ) throws(NighError) -> SessionPeer {
        let context = Array(context)
        return try session.withGroup(of: other ?? session) { group throws(NighError) in
            try group.invite(address: address, context: context, timeout: timeout)
        }
    }
}
