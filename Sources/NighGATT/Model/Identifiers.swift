import Synchronization

/// A service, characteristic or descriptor. Never reused.
public struct AttributeID: RawRepresentable, Hashable, Sendable {
    public let rawValue: UInt64

    public init(rawValue: UInt64) { self.rawValue = rawValue }
}

/// A central, for as long as it stays connected. Never reused.
public struct CentralID: RawRepresentable, Hashable, Sendable {
    public let rawValue: UInt64

    public init(rawValue: UInt64) { self.rawValue = rawValue }
}

/// A read or write that waits for its answer. Never reused.
public struct RequestID: RawRepresentable, Hashable, Sendable {
    public let rawValue: UInt64

    public init(rawValue: UInt64) { self.rawValue = rawValue }
}

private let lastNumber = Atomic<UInt64>(0)

/// One count for the process, so that an id given to the wrong manager is unknown there.
package func freshNumber() -> UInt64 { lastNumber.add(1, ordering: .relaxed).newValue }
