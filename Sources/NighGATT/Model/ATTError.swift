import NighCore

/// The result of a request. 0x80 to 0x9F are the application's own: `ATTError(rawValue: 0x80)`.
public struct ATTError: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
    public let rawValue: UInt8

    public init(rawValue: UInt8) { self.rawValue = rawValue }

    public static let success = Self(rawValue: 0x00)
    public static let invalidHandle = Self(rawValue: 0x01)
    public static let readNotPermitted = Self(rawValue: 0x02)
    public static let writeNotPermitted = Self(rawValue: 0x03)
    public static let invalidPdu = Self(rawValue: 0x04)
    public static let insufficientAuthentication = Self(rawValue: 0x05)
    public static let requestNotSupported = Self(rawValue: 0x06)
    public static let invalidOffset = Self(rawValue: 0x07)
    public static let insufficientAuthorization = Self(rawValue: 0x08)
    public static let prepareQueueFull = Self(rawValue: 0x09)
    public static let attributeNotFound = Self(rawValue: 0x0a)
    public static let attributeNotLong = Self(rawValue: 0x0b)
    public static let insufficientEncryptionKeySize = Self(rawValue: 0x0c)
    public static let invalidAttributeValueLength = Self(rawValue: 0x0d)
    // swift-format-ignore: DontRepeatTypeInStaticProperties
    public static let unlikelyError = Self(rawValue: 0x0e)
    public static let insufficientEncryption = Self(rawValue: 0x0f)
    public static let unsupportedGroupType = Self(rawValue: 0x10)
    public static let insufficientResources = Self(rawValue: 0x11)
    public static let improperlyConfigured = Self(rawValue: 0xfd)
    public static let procedureAlreadyInProgress = Self(rawValue: 0xfe)

    public var description: String { "0x" + [rawValue].hex.uppercased() }
}
