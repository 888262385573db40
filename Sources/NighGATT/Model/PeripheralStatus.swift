/// Whether Bluetooth can be used. Services and advertising need `poweredOn`.
public enum PeripheralState: Sendable, CaseIterable {
    /// bluetoothd has not answered yet.
    case unknown
    /// bluetoothd or the adapter has just gone, and may return.
    case resetting
    /// There is no bus, no bluetoothd, or no adapter that can be a peripheral.
    case unsupported
    /// The system bus does not let this user talk to bluetoothd.
    case unauthorized
    case poweredOff
    case poweredOn
}

/// Whether this process may use Bluetooth. Linux decides by policy, and never prompts.
public enum PeripheralAuthorization: Sendable, CaseIterable {
    /// bluetoothd has not answered yet.
    case notDetermined
    /// The radio is blocked by a switch or the firmware, which no program can undo.
    case restricted
    /// The bus policy keeps this user out.
    case denied
    case authorized
}

/// A manager's state, and the reason for it.
public struct PeripheralStatus: Sendable, Equatable {
    public package(set) var state = PeripheralState.unknown
    public package(set) var authorization = PeripheralAuthorization.notDetermined
    /// The cause and the next step, fit to show a person. Empty when powered on.
    public package(set) var reason = ""
    /// The adapter in use, such as "hci0".
    public package(set) var adapter: String?
    /// The adapter's address.
    public package(set) var address: String?
    /// Whether an update can go to some subscribers and not others, which takes BlueZ 5.76.
    public package(set) var canUpdateChosenCentrals = false

    package init() {}
}

/// What a manager with the same restore identifier last published.
public struct RestoredState: Sendable {
    /// In the order in which they were added.
    public let services: [GATTService]
    public let advertisement: AdvertisementData?

    package init(services: [GATTService], advertisement: AdvertisementData?) {
        self.services = services
        self.advertisement = advertisement
    }
}
