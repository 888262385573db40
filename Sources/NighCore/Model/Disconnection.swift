/// Why a connection, or an attempt at one, ended.
public struct Disconnection: Error, Sendable, Equatable, CustomStringConvertible {
    /// Later releases may add reasons.
    public enum Reason: Sendable, CaseIterable {
        /// This side disconnected.
        case closed
        /// The peer disconnected.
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
        /// The peer hung up on the request: it may be busy.
        case refused
    }

    public let reason: Reason
    /// The cause and the next step, fit to show a person.
    public let message: String

    public var description: String { message }

    package init(_ reason: Reason, _ message: String) {
        self.reason = reason
        self.message = message
    }
}
