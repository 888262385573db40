import NighCore

/// A service and all that is in it. It is immutable, and equal only to itself.
public final class GATTService: Hashable, Sendable {
    public let id = AttributeID(rawValue: freshNumber())
    public let uuid: BluetoothUUID
    public let isPrimary: Bool
    public let characteristics: [GATTCharacteristic]
    /// Each must be added before this one.
    public let includedServices: [GATTService]

    /// The tree is checked when it is added to a manager.
    public init(
        _ uuid: BluetoothUUID, isPrimary: Bool = true, characteristics: [GATTCharacteristic] = [],
        includedServices: [GATTService] = []
    ) {
        self.uuid = uuid
        self.isPrimary = isPrimary
        self.characteristics = characteristics
        self.includedServices = includedServices
    }

    /// The first characteristic with this UUID.
    public subscript(uuid: BluetoothUUID) -> GATTCharacteristic? {
        characteristics.first { $0.uuid == uuid }
    }

    public static func == (left: GATTService, right: GATTService) -> Bool { left === right }

    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}

/// One value of a service. It is immutable, and equal only to itself.
public final class GATTCharacteristic: Hashable, Sendable {
    public let id = AttributeID(rawValue: freshNumber())
    public let uuid: BluetoothUUID
    public let properties: CharacteristicProperties
    public let permissions: AttributePermissions
    /// A fixed value, which nigh serves by itself. With nil, each request goes to the application.
    public let value: [UInt8]?
    public let descriptors: [GATTDescriptor]

    /// A characteristic with a fixed `value` must be read-only. Without `permissions`, anyone may
    /// do what `properties` offers.
    public init(
        _ uuid: BluetoothUUID, properties: CharacteristicProperties, value: [UInt8]? = nil,
        permissions: AttributePermissions? = nil, descriptors: [GATTDescriptor] = []
    ) {
        self.uuid = uuid
        self.properties = properties
        self.permissions = permissions ?? AttributePermissions(impliedBy: properties)
        self.value = value
        self.descriptors = descriptors
    }

    public static func == (left: GATTCharacteristic, right: GATTCharacteristic) -> Bool {
        left === right
    }

    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}

/// A note on a characteristic, such as its name (0x2901) or format (0x2904). It is immutable, and
/// equal only to itself.
public final class GATTDescriptor: Hashable, Sendable {
    public let id = AttributeID(rawValue: freshNumber())
    public let uuid: BluetoothUUID
    /// A fixed value, which nigh serves by itself. With nil, each request goes to the application.
    public let value: [UInt8]?
    public let permissions: AttributePermissions

    public init(
        _ uuid: BluetoothUUID, value: [UInt8]? = nil, permissions: AttributePermissions = .readable
    ) {
        self.uuid = uuid
        self.value = value
        self.permissions = permissions
    }

    public static func == (left: GATTDescriptor, right: GATTDescriptor) -> Bool { left === right }

    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}
