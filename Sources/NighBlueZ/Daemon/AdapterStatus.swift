import Glibc
import NighCore
import NighDBus
import NighSystem

/// Whether Bluetooth can be used, and if not, why.
package struct AdapterStatus: Equatable {
    package enum State { case unknown, resetting, unsupported, unauthorized, poweredOff, poweredOn }

    package enum Cause {
        case none
        case noLibrary, noKernelSupport, noBus, noDaemon
        case noAdapter, chosenAdapterMissing, unfitAdapter
        case accessDenied
        case blocked, hardBlocked, off
    }

    package let state: State
    package let cause: Cause
    /// The cause and the next step, fit to show a person.
    package let reason: String
    /// Set when it is powered on or off.
    package private(set) var adapter: Adapter?
    /// Whether bluetoothd has let this process in.
    package var hasAnswered = false

    package var error: NighError {
        NighError(cause == .accessDenied ? .permissionDenied : .unavailable, reason)
    }

    static var unknown: Self {
        Self(state: .unknown, cause: .none, reason: "bluetoothd has not answered yet")
    }

    static var resetting: Self {
        let reason = "the Bluetooth adapter or bluetoothd has gone; waiting for it to return"
        return Self(state: .resetting, cause: .none, reason: reason)
    }

    static func unsupported(_ cause: Cause, _ reason: String) -> Self {
        Self(state: .unsupported, cause: cause, reason: reason)
    }

    /// Why there are no adapters to choose from, or nil if the daemon has listed them.
    static func obstacle(in bluez: BlueZ) -> Self? {
        if case .down(let outage) = bluez.bus.state { return of(outage) }
        switch bluez.daemon {
        case .ready: return nil
        case .unknown: return .unknown
        case .denied: return denied("the system bus denies this user access to bluetoothd")
        case .failing(let detail):
            return unsupported(
                .noDaemon,
                "bluetoothd does not answer: \(String(printing: detail.utf8)); "
                    + "restart it with: sudo systemctl restart bluetooth")
        case .absent where !hasKernelSupport:
            return unsupported(
                .noKernelSupport,
                "bluetoothd is not running, and the kernel has no Bluetooth support loaded; plug "
                    + "in an adapter, install bluez, and run: sudo systemctl start bluetooth")
        case .absent:
            return unsupported(
                .noDaemon,
                "bluetoothd is not running; install bluez, and start it with: "
                    + "sudo systemctl start bluetooth")
        }
    }

    static func missing(_ choice: AdapterChoice, among adapters: [Adapter]) -> Self {
        guard choice != .any else {
            return unsupported(.noAdapter, "there is no Bluetooth adapter; plug one in")
        }
        let others = adapters.map { "\($0.name) (\($0.address))" }.joined(separator: ", ")
        return unsupported(
            .chosenAdapterMissing,
            "there is no Bluetooth adapter \(choice); plug it in"
                + (others.isEmpty ? "" : ", or choose among \(others)"))
    }

    static func of(_ adapter: Adapter, for role: AdapterRole) -> Self {
        let subject = "Bluetooth adapter \(adapter.name)"
        if let shortcoming = role.shortcoming(of: adapter) {
            return unsupported(
                .unfitAdapter,
                "\(subject) cannot \(shortcoming); use another, or check ControllerMode in "
                    + "/etc/bluetooth/main.conf")
        }
        if adapter.isPowered {
            return Self(
                state: .poweredOn, cause: .none, reason: "\(subject) is on", adapter: adapter)
        }
        let (cause, reason): (Cause, String) =
            if isBlocked(adapter, by: "hard") {
                (.hardBlocked, "is blocked by a hardware switch; turn the wireless switch on")
            } else if isBlocked(adapter, by: "soft")
                || adapter.properties["PowerState"]?.string == "off-blocked"
            {
                (.blocked, "is blocked; leave airplane mode, or run: rfkill unblock bluetooth")
            } else {
                (.off, "is powered off; turn it on in the settings, or run: bluetoothctl power on")
            }
        return Self(
            state: .poweredOff, cause: cause, reason: "\(subject) \(reason)", adapter: adapter)
    }

    private static func of(_ outage: BusOutage) -> Self {
        let advice = "Bluetooth needs dbus and bluetoothd running; in a container, mount /run/dbus"
        switch outage {
        case .noLibrary:
            return unsupported(
                .noLibrary,
                "Bluetooth needs libdbus-1.so.3, which is missing; install libdbus-1-3 (Debian, "
                    + "Ubuntu) or dbus-libs (Fedora)")
        case .denied(let detail): return denied("the system bus refuses this user (\(detail))")
        case .absent(let detail):
            return unsupported(.noBus, "there is no system bus (\(detail)); \(advice)")
        case .lost: return unsupported(.noBus, "the system bus has gone; \(advice)")
        case .silent:
            return unsupported(
                .noBus,
                "the system bus did not answer in \(Bus.greetingTime.spoken); check it with: "
                    + "systemctl status dbus")
        }
    }

    private static func denied(_ cause: String) -> Self {
        Self(state: .unauthorized, cause: .accessDenied, reason: "\(cause); \(Advice.access)")
    }

    /// A socket would not tell: outside the first network namespace there are none.
    private static var hasKernelSupport: Bool {
        access("/sys/class/bluetooth", F_OK) == 0 || access("/sys/class", F_OK) != 0
    }

    /// Asks rfkill, since BlueZ tells only from 5.73 on, and never of which kind the block is.
    private static func isBlocked(_ adapter: Adapter, by kind: String) -> Bool {
        guard let index = adapter.index else { return false }
        var matches = glob_t()
        defer { globfree(&matches) }
        guard glob("/sys/class/bluetooth/hci\(index)/rfkill*/\(kind)", 0, nil, &matches) == 0,
            let path = matches.gl_pathv[0],
            let file = try? Descriptor({ open(path, O_RDONLY | O_CLOEXEC) })
        else { return false }
        var digit: UInt8 = 0
        return read(file.raw, &digit, 1) == 1 && digit == UInt8(ascii: "1")
    }
}
