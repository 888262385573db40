import NighCore

/// What to advertise. If it does not all fit, the service UUIDs go first, in order, then the
/// service data and then the manufacturer data. The name has room of its own.
public struct AdvertisementData: Sendable, Equatable {
    public var localName: String?
    public var serviceUUIDs: [BluetoothUUID]
    public var serviceData: [BluetoothUUID: [UInt8]]
    /// By company identifier.
    public var manufacturerData: [UInt16: [UInt8]]
    /// From 20 ms to 10.24 s. With nil, the system chooses.
    public var interval: Duration?
    /// From -127 to 20 dBm; the adapter takes the nearest level that it has.
    public var transmitPower: Int?
    public var isConnectable: Bool
    /// Whether it may grow past 31 bytes when it has to. Bluetooth 4 centrals then cannot see it.
    public var allowsExtended: Bool

    public init(
        localName: String? = nil, serviceUUIDs: [BluetoothUUID] = [],
        serviceData: [BluetoothUUID: [UInt8]] = [:], manufacturerData: [UInt16: [UInt8]] = [:],
        interval: Duration? = nil, transmitPower: Int? = nil, isConnectable: Bool = true,
        allowsExtended: Bool = false
    ) {
        self.localName = localName
        self.serviceUUIDs = serviceUUIDs
        self.serviceData = serviceData
        self.manufacturerData = manufacturerData
        self.interval = interval
        self.transmitPower = transmitPower
        self.isConnectable = isConnectable
        self.allowsExtended = allowsExtended
    }
}

/// What went on the air, and how that differs from what was asked for.
public struct AdvertisingReport: Sendable, Equatable {
    public enum Field: Sendable, CaseIterable {
        case localName
        case serviceUUID
        case serviceData
        case manufacturerData
        case interval
        case transmitPower
    }

    public enum Change: Sendable, CaseIterable {
        /// It fits only because the advertisement became an extended one.
        case moved
        case shortened
        case leftOut
    }

    /// One item that did not go out as it was given.
    public struct Adjustment: Sendable, Equatable {
        public let field: Field
        public let change: Change
        /// Which service UUID or service data.
        public let uuid: BluetoothUUID?
        /// Which manufacturer data.
        public let companyID: UInt16?
        /// The same in words, with the cause.
        public let message: String
    }

    public internal(set) var advertisement: AdvertisementData
    public let isExtended: Bool
    /// Empty if everything fitted.
    public internal(set) var adjustments: [Adjustment] = []
}
