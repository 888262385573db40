/// What the running BlueZ can do. Where its version cannot be told, it is taken to be an old one.
package struct Features: Equatable {
    /// The Linux Foundation's vendor ID and BlueZ's product ID.
    private static let stockDeviceID = "usb:v1D6Bp0246d"
    /// Properties of `Adapter1`, and the minor version that added each.
    private static let landmarks = [("Connectable", 79), ("Manufacturer", 73)]

    /// Such as "5.66", if it is known exactly.
    package let version: String?
    /// The lowest minor version of BlueZ 5 that this can be.
    private let minor: Int

    /// No property gives the version. But unless main.conf sets `DeviceID`, bluetoothd makes the
    /// adapter's modalias from it; failing that, a newer property proves a newer daemon.
    package init(modalias: String?, has hasProperty: (String) -> Bool) {
        if let modalias, modalias.hasPrefix(Self.stockDeviceID),
            modalias.utf8.count == Self.stockDeviceID.utf8.count + 4,
            let number = UInt16(modalias.suffix(4), radix: 16), number >> 8 >= 5
        {
            version = "\(number >> 8).\(number & 0xff)"
            minor = Int(number) - 0x500
        } else {
            version = nil
            minor = Self.landmarks.first { hasProperty($0.0) }?.1 ?? 0
        }
    }

    /// `AcquireNotify` is called for each subscriber, not only the first.
    package var acquiresForEachSubscriber: Bool { minor >= 69 }
    /// An advertisement with `SecondaryChannel` may pass 31 bytes.
    package var advertisesExtended: Bool { minor >= 69 }
    /// What is written to an acquired socket goes to its subscriber alone.
    package var notifiesOneCentral: Bool { minor >= 76 }
    /// Service data over 27 bytes is reported by a scan.
    package var hearsLongServiceData: Bool { minor >= 76 }
    /// An advertisement's interval and power are heeded without `--experimental`.
    package var setsAdvertisingParameters: Bool { minor >= 77 }
    /// An indication's confirmation comes back on the acquired socket.
    package var confirmsOnSocket: Bool { minor >= 80 }
}
