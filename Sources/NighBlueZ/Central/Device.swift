import NighCore
import NighDBus

/// An address, and which of LE's two kinds it is.
package struct DeviceAddress: Hashable, Sendable, CustomStringConvertible {
    package let address: BluetoothAddress
    package let isRandom: Bool

    package init(address: BluetoothAddress, isRandom: Bool = false) {
        self.address = address
        self.isRandom = isRandom
    }

    package var description: String { address.description }
}

/// What bluetoothd knew of another device at one moment.
package struct Device {
    package let path: String
    package let id: DeviceAddress
    /// Those of `Device1`.
    package let properties: BusProperties

    package var name: String? { properties["Name"]?.string }
    /// In dBm. Nil unless it has been heard during the present scan.
    package var rssi: Int? { properties["RSSI"]?.integer }
    /// On either transport.
    package var isConnected: Bool { properties["Connected"]?.bool == true }
    package var isPaired: Bool { properties["Paired"]?.bool == true }

    /// The latest value for each UUID, which is in lower case and 128 bits long.
    package var serviceData: [String: [UInt8]] {
        properties["ServiceData"]?.properties?.compactMapValues(\.bytes) ?? [:]
    }
}

extension BlueZ {
    package func device(at path: String) -> Device? {
        guard let properties = properties(path, BlueZInterface.device),
            let address = properties["Address"]?.string.flatMap(BluetoothAddress.init)
        else { return nil }
        let isRandom = properties["AddressType"]?.string == "random"
        return Device(
            path: path, id: DeviceAddress(address: address, isRandom: isRandom),
            properties: properties)
    }
}

extension Adapter {
    /// Takes time in proportion to the number of bluetoothd's objects.
    package var devices: [Device] {
        isPresent ? bluez.cache.objects.keys.filter(owns).compactMap(bluez.device(at:)) : []
    }

    package func device(_ address: BluetoothAddress) -> Device? {
        guard isPresent else { return nil }
        let usual = "\(path)/dev_" + address.description.replacingScalars(with: "_") { $0 == ":" }
        // Pairing reveals a device's identity, and its path keeps the address that it had before.
        return bluez.device(at: usual) ?? devices.first { $0.id.address == address }
    }
}
