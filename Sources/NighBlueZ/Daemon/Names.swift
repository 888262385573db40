import NighCore
import NighDBus

/// The names of bluetoothd's interfaces.
package enum BlueZInterface {
    package static let adapter = "org.bluez.Adapter1"
    package static let advertisingManager = "org.bluez.LEAdvertisingManager1"
    package static let characteristic = "org.bluez.GattCharacteristic1"
    package static let device = "org.bluez.Device1"
    package static let gattManager = "org.bluez.GattManager1"
    package static let profile = "org.bluez.Profile1"
    package static let profileManager = "org.bluez.ProfileManager1"
    package static let service = "org.bluez.GattService1"
}

extension BusError {
    /// `name` is the last part of one of BlueZ's, such as "NotPermitted".
    package init(bluez name: String, _ message: String = "") {
        self.init("org.bluez.Error." + name, message)
    }

    package func isBlueZ(_ name: String) -> Bool { self.name == "org.bluez.Error." + name }

    /// The error for a caller, given what was being done: "cannot scan".
    package func explaining(_ attempt: String) -> NighError {
        let cause = "\(attempt): \(String(printing: description.utf8))"
        return switch name {
        case Name.accessDenied: NighError(.permissionDenied, "\(cause); \(Advice.access)")
        case Name.timedOut: NighError(.timedOut, cause)
        case Name.noMemory, Name.limitsExceeded: NighError(.exhausted, cause)
        default: NighError(.unavailable, cause)
        }
    }
}

enum Advice {
    static let access =
        "add this user to the bluetooth group, or allow it org.bluez in the system bus's policy"
}
