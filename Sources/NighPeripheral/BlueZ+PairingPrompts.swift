import NighBlueZ
import NighCore
import NighDBus

extension BlueZ {
    /// Logs, once, why a phone may ask to pair though nothing published needs that: bluetoothd
    /// browses each central, and its battery plugin reads a level that an iPhone protects.
    package func explainPairingPrompts(on adapter: @escaping () -> Adapter?) -> Registration {
        var hasExplained = false
        return observe { [weak self] change in
            guard !hasExplained, change.kind == .added, change.interface == BlueZInterface.service,
                change.properties["UUID"]?.string == BluetoothUUID(0x180f).longForm,
                let self, let adapter = adapter(), change.path.hasPrefix(adapter.path + "/"),
                let device = change.properties["Device"]?.string.flatMap(device(at:)),
                device.isConnected, !device.isPaired
            else { return }
            hasExplained = true
            log(
                .info,
                "bluetoothd may read the battery level of \(device.id.address), which makes an "
                    + "iPhone ask to pair; to stop that, run it with --noplugin=battery, or set "
                    + "ReverseServiceDiscovery = false in /etc/bluetooth/main.conf")
        }
    }
}
