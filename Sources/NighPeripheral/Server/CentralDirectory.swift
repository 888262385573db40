import NighBlueZ
import NighCore
import NighDBus
import NighGATT

/// The centrals that are connected and have been heard from, by the path of their device.
final class CentralDirectory {
    /// Called when a central's maximum length changes.
    var onChange: ((Central) -> Void)?

    private let bluez: BlueZ
    private var centrals: [String: Central] = [:]
    /// The MTUs of paired centrals that are away. Nothing says what it is when they return.
    private var lastMTUs: [String: Int] = [:]

    init(bluez: BlueZ) { self.bluez = bluez }

    /// The sender of a request, from its options.
    func central(in options: BusProperties) -> Central? {
        options["device"]?.string.map { central(at: $0, mtu: options["mtu"]?.integer) }
    }

    func central(at path: String, mtu: Int? = nil) -> Central {
        guard let known = centrals[path] else {
            let central = Central(
                id: CentralID(rawValue: freshNumber()), address: address(at: path),
                mtu: mtu ?? lastMTUs[path])
            centrals[path] = central
            return central
        }
        guard let mtu else { return known }
        let central = Central(id: known.id, address: known.address, mtu: mtu)
        if central.maximumUpdateValueLength != known.maximumUpdateValueLength {
            centrals[path] = central
            onChange?(central)
        }
        return central
    }

    /// Takes a central's MTU from elsewhere than its requests.
    func note(mtu: Int, at path: String) {
        if centrals[path] != nil { _ = central(at: path, mtu: mtu) }
    }

    func device(of id: CentralID) -> Device? {
        centrals.first { $0.value.id == id }.flatMap { bluez.device(at: $0.key) }
    }

    /// Whether its keys are stored, so that bluetoothd keeps its subscriptions while it is away.
    func isBonded(at path: String) -> Bool {
        let properties = bluez.properties(path, BlueZInterface.device)
        return (properties?["Bonded"] ?? properties?["Paired"])?.bool == true
    }

    /// A device that pairs keeps its path, though its address changes to the permanent one.
    func path(of peer: DeviceAddress) -> String? {
        centrals.keys.first { bluez.device(at: $0)?.id == peer }
    }

    /// Returns the central that was there, if any.
    func remove(at path: String, mayReturn: Bool) -> Central? {
        let central = centrals.removeValue(forKey: path)
        if !mayReturn {
            lastMTUs[path] = nil
        } else if let central {
            lastMTUs[path] = central.maximumUpdateValueLength + 3
        }
        return central
    }

    func removeAll() { (centrals, lastMTUs) = ([:], [:]) }

    /// A request can come ahead of the news of its device, whose path ends in its address.
    private func address(at path: String) -> String {
        let inPath = String(path.suffix(17)).replacingScalars(with: ":") { $0 == "_" }
        return (bluez.device(at: path)?.id.address ?? BluetoothAddress(inPath))?.description ?? ""
    }
}
