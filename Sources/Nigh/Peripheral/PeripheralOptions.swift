import NighBlueZ
import NighCore
@_exported import NighGATT
@_exported import NighPeripheral

/// Settings for a peripheral manager.
public struct PeripheralOptions: Sendable {
    /// "hci1", or an adapter's address. With nil, the first that can be a peripheral.
    public var adapter: String?
    /// Whether to be told, in words fit to show a person, that Bluetooth is off or blocked.
    public var showPowerAlert: Bool
    /// Saves the services and the advertisement under this name, of up to 64 bytes, and publishes
    /// them again when a manager is next made with it.
    public var restoreIdentifier: String?
    /// Where they are saved. It is made if it is missing.
    public var stateDirectory: String?

    public init(
        adapter: String? = nil, showPowerAlert: Bool = false, restoreIdentifier: String? = nil,
        stateDirectory: String? = nil
    ) {
        self.adapter = adapter
        self.showPowerAlert = showPowerAlert
        self.restoreIdentifier = restoreIdentifier
        self.stateDirectory = stateDirectory
    }

    /// Throws for what is wrong in the values themselves.
    package func validate() throws(NighError) {
        _ = try AdapterChoice(adapter)
        _ = try keeper()
    }

    func keeper() throws(NighError) -> StateKeeper? {
        guard let restoreIdentifier else { return nil }
        return try StateKeeper(identifier: restoreIdentifier, directory: stateDirectory)
    }
}
