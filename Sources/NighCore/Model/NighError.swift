/// Why a call or a payload failed.
public struct NighError: Error, Sendable, Equatable, CustomStringConvertible {
    /// The kind of failure. Later releases may add kinds.
    public enum Code: Sendable, CaseIterable {
        /// A value is malformed.
        case invalidArgument
        /// The call is out of order.
        case invalidState
        /// The peer, question or payload is gone.
        case unknownID
        /// Events are already being dispatched.
        case busy
        /// The send queue is full; a ready event follows.
        case full
        /// A value is past its size limit.
        case tooLarge
        /// The peer is not, or no longer, connected.
        case notConnected
        /// The strategy allows no further connection.
        case strategy
        /// A medium cannot be used.
        case unavailable
        /// Another program holds the port.
        case addressInUse
        /// A local file or descriptor failed.
        case io
        /// The disk is too full.
        case noSpace
        /// One side canceled or refused the payload.
        case canceled
        /// The peer could not read or store the payload.
        case peerFailed
        /// The peer broke the protocol.
        case protocolViolation
        /// A deadline passed.
        case timedOut
        /// The context belongs to the parent process.
        case forked
        /// Descriptors, threads or connection slots ran out.
        case exhausted
        /// This version of nigh or of BlueZ, or this adapter, rules it out.
        case unsupported
        /// A privilege is missing, or the system's policy forbids it.
        case permissionDenied
    }

    public let code: Code
    /// The cause and the next step, fit to show a person.
    public let message: String

    public var description: String { message }

    package init(_ code: Code, _ message: String) {
        self.code = code
        self.message = message
    }
}
