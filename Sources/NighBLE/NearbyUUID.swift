import NighCore

/// The UUIDs of Nearby Connections over BLE.
enum NearbyUUID {
    /// Of the service data, and of the GATT service.
    static let service: BluetoothUUID = 0xfef3
    /// Weave's packets from the client, which writes them.
    static let toServer = weave(1)
    /// Weave's packets from the server, which indicates them.
    static let toClient = weave(2)

    static func slot(_ number: UInt8) -> BluetoothUUID {
        uuid([0, 0, 0, 0, 0, 0, 0x30, 0, 0x80, 0, 0, 0, 0, 0, 0, number])
    }

    private static func weave(_ last: UInt8) -> BluetoothUUID {
        uuid([0, 0, 1, 0, 0, 4, 0x10, 0, 0x80, 0, 0, 0x1a, 0x11, 0, 1, last])
    }

    private static func uuid(_ bytes: [UInt8]) -> BluetoothUUID {
        guard let uuid = BluetoothUUID(bytes: bytes) else { preconditionFailure("not 16 bytes") }
        return uuid
    }
}
