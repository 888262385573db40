import NighCore
import NighSession

/// Answers an invitation, at any time and from any thread: with the session to join, or with nil to
/// decline. That is the advertiser's session, or one made alongside it. An answer that comes second,
/// or after the invitation has ended, does nothing.
public typealias InvitationHandler = @Sendable (Session?) -> Void

/// Hears of the invitations that reach an advertiser. Only the first method is required.
public protocol SessionAdvertiserDelegate: AnyObject {
    /// Accepting leads to the session's delegate being asked about the code.
    func advertiser(
        _ advertiser: SessionAdvertiser, didReceiveInvitationFrom peer: SessionPeer,
        withContext context: [UInt8], invitationHandler: @escaping InvitationHandler)

    /// An invitation needs no answer any more. With nil for `cause`, the peer is joining anyway:
    /// this side invited it too, or a member vouched for it.
    func advertiser(
        _ advertiser: SessionAdvertiser, invitationFrom peer: SessionPeer, didEnd cause: Departure?)

    /// Peers can now find this side over `medium`.
    func advertiser(_ advertiser: SessionAdvertiser, didStartOn medium: Medium, port: UInt16?)

    /// Advertising cannot start, or go on, over `medium`. The others carry on.
    func advertiser(_ advertiser: SessionAdvertiser, medium: Medium, didFail error: NighError)
}

extension SessionAdvertiserDelegate {
    public func advertiser(
        _ advertiser: SessionAdvertiser, invitationFrom peer: SessionPeer, didEnd cause: Departure?
    ) {}

    public func advertiser(
        _ advertiser: SessionAdvertiser, didStartOn medium: Medium, port: UInt16?
    ) {}

    public func advertiser(
        _ advertiser: SessionAdvertiser, medium: Medium, didFail error: NighError
    ) {}
}

/// Makes the local peer visible, and takes invitations for it. Releasing it stops that.
public final class SessionAdvertiser: @unchecked Sendable {
    public let session: Session

    private let lock = Lock()
    private weak var unsafeDelegate: (any SessionAdvertiserDelegate)?
    private var unsafeDiscoveryInfo: [String: String]
    /// Use it only under the engine's lock.
    private var isAdvertising = false

    /// What browsers see with the name. Anyone nearby can read it.
    public var discoveryInfo: [String: String] { lock.withLock { unsafeDiscoveryInfo } }

    /// Held weakly.
    public var delegate: (any SessionAdvertiserDelegate)? {
        get { lock.withLock { unsafeDelegate } }
        set { lock.withLock { unsafeDelegate = newValue } }
    }

    public init(session: Session, discoveryInfo: [String: String] = [:]) {
        self.session = session
        unsafeDiscoveryInfo = discoveryInfo
    }

    deinit { stopAdvertising() }

    /// Throws `invalidState` while another advertiser of the same local peer is started.
    public func startAdvertising() throws(NighError) {
        try session.withGroup { group throws(NighError) in
            guard isAdvertising || !group.isAdvertising else {
                throw NighError(.invalidState, "another advertiser is started; stop that first")
            }
            try advertise(discoveryInfo, in: group)
            session.listeners.withLock { $0.advertiser = self }
        }
    }

    /// Replaces the discovery info. If this side is visible, browsers lose it and find it again.
    public func setDiscoveryInfo(_ info: [String: String]) throws(NighError) {
        try session.withGroup { group throws(NighError) in
            if isAdvertising { try advertise(info, in: group) }
            lock.withLock { unsafeDiscoveryInfo = info }
        }
    }

    /// Members stay connected and can still reach this side. Invitations under way carry on.
    public func stopAdvertising() {
        try? session.withGroup { group in
            if isAdvertising { group.stopAdvertising() }
            isAdvertising = false
        }
    }

    private func advertise(_ info: [String: String], in group: Group) throws(NighError) {
        // Bad info leaves an earlier advertisement up, and a medium's failure ends it.
        defer { isAdvertising = group.isAdvertising }
        try group.startAdvertising(info)
    }
}
