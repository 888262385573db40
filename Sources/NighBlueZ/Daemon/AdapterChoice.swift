import NighCore

/// Which adapter to use.
package enum AdapterChoice: Hashable, Sendable, CustomStringConvertible {
    case any
    case name(String)
    case address(BluetoothAddress)

    /// Takes "hci1" or an address, in any letter case. Nothing means any.
    package init(_ text: String?) throws(NighError) {
        let plain = text?.trimmed.lowercased() ?? ""
        let digits = plain.dropFirst("hci".count)
        if plain.isEmpty {
            self = .any
        } else if plain.hasPrefix("hci"), digits.first?.isNumber == true, let n = UInt16(digits) {
            self = .name("hci\(n)")
        } else if let address = BluetoothAddress(plain) {
            self = .address(address)
        } else {
            throw NighError(
                .invalidArgument,
                "the adapter \(String(plain.prefix(64)).quoted) is neither a name such as hci0 nor "
                    + "an address such as 00:1A:7D:DA:71:13; bluetoothctl list shows the addresses")
        }
    }

    package var description: String {
        switch self {
        case .any: "any"
        case .name(let name): name
        case .address(let address): address.description
        }
    }

    func allows(_ adapter: Adapter) -> Bool {
        switch self {
        case .any: true
        case .name(let name): adapter.name == name
        case .address(let address): adapter.address == address
        }
    }
}

/// What an adapter is wanted for.
package enum AdapterRole {
    case peripheral
    case central
    case classic

    /// What the adapter cannot do, as in "hci0 cannot …", or nil if it will serve.
    func shortcoming(of adapter: Adapter) -> String? {
        let roles = adapter.properties["Roles"]?.strings
        switch self {
        case .peripheral:
            let managers = [BlueZInterface.gattManager, BlueZInterface.advertisingManager]
            let isFit =
                roles?.contains("peripheral") != false
                && managers.allSatisfy { adapter.bluez.properties(adapter.path, $0) != nil }
            return isFit ? nil : "act as a Bluetooth LE peripheral"
        case .central:
            return roles?.contains("central") != false ? nil : "act as a Bluetooth LE central"
        case .classic: return nil
        }
    }
}
