/// What a characteristic offers to centrals.
public struct CharacteristicProperties: OptionSet, Hashable, Sendable {
    public let rawValue: UInt32

    public init(rawValue: UInt32) { self.rawValue = rawValue }

    public static let broadcast = Self(rawValue: 0x01)
    public static let read = Self(rawValue: 0x02)
    /// BlueZ then acknowledges every write to the characteristic itself, so none can be refused.
    public static let writeWithoutResponse = Self(rawValue: 0x04)
    public static let write = Self(rawValue: 0x08)
    public static let notify = Self(rawValue: 0x10)
    public static let indicate = Self(rawValue: 0x20)
    /// BlueZ then takes unsigned writes too, and does not say which were signed.
    public static let authenticatedSignedWrites = Self(rawValue: 0x40)
    public static let extendedProperties = Self(rawValue: 0x80)
    /// `notify`, for paired centrals only.
    public static let notifyEncryptionRequired = Self(rawValue: 0x100)
    /// `indicate`, for paired centrals only.
    public static let indicateEncryptionRequired = Self(rawValue: 0x200)
    /// May be written in one batch with other characteristics.
    public static let reliableWrite = Self(rawValue: 0x400)

    static let known = Self(rawValue: 0x7ff)
    static let writing: Self = [
        .write, .writeWithoutResponse, .authenticatedSignedWrites, .reliableWrite,
    ]

    package var canNotify: Bool { !isDisjoint(with: [.notify, .notifyEncryptionRequired]) }
    package var canIndicate: Bool { !isDisjoint(with: [.indicate, .indicateEncryptionRequired]) }
    package var canWrite: Bool { !isDisjoint(with: .writing) }
}

/// Who may read or write a value.
public struct AttributePermissions: OptionSet, Hashable, Sendable {
    public let rawValue: UInt32

    public init(rawValue: UInt32) { self.rawValue = rawValue }

    public static let readable = Self(rawValue: 0x01)
    public static let writeable = Self(rawValue: 0x02)
    /// Only paired centrals may read.
    public static let readEncryptionRequired = Self(rawValue: 0x04)
    /// Only paired centrals may write.
    public static let writeEncryptionRequired = Self(rawValue: 0x08)

    static let known = Self(rawValue: 0x0f)

    package var allowsReading: Bool { !isDisjoint(with: [.readable, .readEncryptionRequired]) }
    package var allowsWriting: Bool { !isDisjoint(with: [.writeable, .writeEncryptionRequired]) }

    init(impliedBy properties: CharacteristicProperties) {
        self = []
        if properties.contains(.read) { insert(.readable) }
        if properties.canWrite { insert(.writeable) }
    }
}
