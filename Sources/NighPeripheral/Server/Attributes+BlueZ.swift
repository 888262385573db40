import NighBlueZ
import NighDBus
import NighGATT

extension GATTCharacteristic {
    /// Its permissions, less those whose property it lacks. Those have no flag, and bluetoothd lets
    /// every request through, unencrypted too, to a value whose flags give no permission at all.
    var offeredPermissions: AttributePermissions {
        var offered = permissions
        if !properties.contains(.read) { offered.subtract([.readable, .readEncryptionRequired]) }
        if !properties.canWrite { offered.subtract([.writeable, .writeEncryptionRequired]) }
        return offered
    }

    /// One flag of BlueZ sets a property and its permission together.
    var flags: [String] {
        let table: [(Bool, String)] = [
            (properties.contains(.broadcast), "broadcast"),
            (properties.contains(.read), "read"),
            (properties.contains(.writeWithoutResponse), "write-without-response"),
            (properties.contains(.write), "write"),
            (properties.canNotify, "notify"),
            (properties.canIndicate, "indicate"),
            (properties.contains(.authenticatedSignedWrites), "authenticated-signed-writes"),
            (properties.contains(.extendedProperties), "extended-properties"),
            (properties.contains(.reliableWrite), "reliable-write"),
            (properties.contains(.notifyEncryptionRequired), "encrypt-notify"),
            (properties.contains(.indicateEncryptionRequired), "encrypt-indicate"),
            (offeredPermissions.contains(.readEncryptionRequired), "encrypt-read"),
            (offeredPermissions.contains(.writeEncryptionRequired), "encrypt-write"),
        ]
        return table.filter(\.0).map(\.1)
    }
}

extension GATTDescriptor {
    var flags: [String] {
        let table: [(AttributePermissions, String)] = [
            (.readable, "read"), (.writeable, "write"), (.readEncryptionRequired, "encrypt-read"),
            (.writeEncryptionRequired, "encrypt-write"),
        ]
        return table.filter { permissions.contains($0.0) }.map(\.1)
    }
}

extension ATTError {
    /// The D-Bus error that bluetoothd turns into this code, if there is one.
    func busError(forWrite isWrite: Bool, features: Features) -> BusError? {
        let name: String? =
            switch self {
            case .readNotPermitted: isWrite ? nil : "NotPermitted"
            case .writeNotPermitted: isWrite ? "NotPermitted" : nil
            case .requestNotSupported: "NotSupported"
            case .invalidOffset: "InvalidOffset"
            case .insufficientAuthorization: "NotAuthorized"
            case .invalidAttributeValueLength: "InvalidValueLength"
            case .unlikelyError: BusError.unlikelyName
            case .procedureAlreadyInProgress: "InProgress"
            // It came in the same release.
            case .improperlyConfigured: features.notifiesOneCentral ? "ImproperlyConfigured" : nil
            default: (0x80...0x9f).contains(rawValue) ? "Failed" : nil
            }
        return name.map { BusError(bluez: $0, description) }
    }
}

extension BusError {
    /// Any name that bluetoothd does not know becomes 0x0E.
    fileprivate static let unlikelyName = "Unlikely"

    static func unlikely(_ cause: String) -> BusError { BusError(bluez: unlikelyName, cause) }
}
