import NighCore

/// Where a peer stands with a session.
public enum PeerState: Sendable, Equatable {
    case notConnected(Departure)
    /// Invited, vouched for, or being verified.
    case connecting
    case connected
}

/// Why a peer is not, or no longer, connected.
public struct Departure: Error, Sendable, Equatable, CustomStringConvertible {
    /// Later releases may add reasons.
    public enum Reason: Sendable, CaseIterable {
        /// This side left, or canceled its invitation.
        case closed
        /// The peer left, or canceled its invitation.
        case left
        /// This side said no.
        case declined
        /// The peer said no.
        case rejected
        /// The link broke.
        case lost
        /// The peer fell silent, or nobody answered in time.
        case timedOut
        /// The peer sent something invalid or tampered with.
        case protocolError
        /// No address of the peer took the call.
        case unreachable
        /// The peer takes no invitations just now.
        case refused
        /// A member, perhaps this one, dropped the peer from the group.
        case dropped
        /// A member dropped this side from the group.
        case expelled
        /// The group has no room.
        case full
    }

    public let reason: Reason
    /// The cause and the next step, fit to show a person.
    public let message: String

    public var description: String { message }

    init(_ reason: Reason, _ message: String) {
        self.reason = reason
        self.message = message
    }

    init(_ cause: Disconnection) {
        let reason: Reason =
            switch cause.reason {
            case .closed: .closed
            case .left: .left
            case .declined: .declined
            case .rejected: .rejected
            case .lost: .lost
            case .timedOut: .timedOut
            case .protocolError: .protocolError
            case .unreachable: .unreachable
            case .refused: .refused
            }
        self.init(reason, cause.message)
    }
}

/// How a message travels.
public enum SendMode: Sendable, CaseIterable {
    /// Once and in order, for as long as the peer stays connected.
    case reliable
    /// At most once, in any order, and without waiting for anything else.
    case unreliable
}
