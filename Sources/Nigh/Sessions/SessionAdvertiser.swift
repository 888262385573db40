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
    /// What browsers see with the name. Anyone nearby can read it.
    public let discoveryInfo: [String: String]

    private let lock = Lock()
    private weak var unsafeDelegate: (any SessionAdvertiserDelegate)?

    /// Held weakly.
    public var delegate: (any SessionAdvertiserDelegate)? {
        get { lock.withLock { unsafeDelegate } }
        set { lock.withLock { unsafeDelegate = newValue } }
    }

    public init(session: Session, discoveryInfo: [String: String] = [:]) {
        self.session = session
        self.discoveryInfo = discoveryInfo
    }

    deinit { stopAdvertising() }

    /// Takes the place of the local peer's earlier advertiser, if there is one.
    public func startAdvertising() throws(NighError) {
        try session.withGroup { group throws(NighError) in
            try group.startAdvertising(discoveryInfo)
            session.listeners.withLock {
                ($0.advertiser, $0.advertiserID) = (self, ObjectIdentifier(self))
            }
        }
    }

    /// Members stay connected and can still reach this side. Invitations under way carry on.
    public func stopAdvertising() {
        let id = ObjectIdentifier(self)
        try? session.withGroup { [session] group in
            if session.listeners.withLock({ $0.advertiserID == id }) { group.stopAdvertising() }
        }
    }
}
