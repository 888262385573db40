/// A device that was found, or that asked to connect. Never reused.
public struct PeerID: RawRepresentable, Hashable, Sendable {
    public let rawValue: UInt64

    public init(rawValue: UInt64) { self.rawValue = rawValue }
}

/// A message, stream or file. Never reused. For one you send, also its id on the wire.
public struct PayloadID: RawRepresentable, Hashable, Sendable {
    public let rawValue: UInt64

    public init(rawValue: UInt64) { self.rawValue = rawValue }
}

/// One question about one attempt, so that a late answer cannot approve a later attempt.
package struct QuestionID: Hashable, Sendable {
    package let rawValue: UInt64

    package init(rawValue: UInt64) { self.rawValue = rawValue }
}
