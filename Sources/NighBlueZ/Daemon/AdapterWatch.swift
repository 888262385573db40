import NighCore
import NighDBus

extension BlueZ {
    /// Follows the chosen adapter until the watch is canceled. `onChange` is called for each status
    /// after the one that the watch has on return.
    package func watch(
        _ choice: AdapterChoice, for role: AdapterRole, onChange: @escaping (AdapterStatus) -> Void
    ) -> AdapterWatch {
        AdapterWatch(self, choice, role, onChange)
    }
}

/// Picks an adapter, and stays with it by address across restarts and replugs.
package final class AdapterWatch {
    /// How long a lost adapter or daemon counts as resetting, and no other is taken in its place.
    private static let resetTime = Duration.seconds(5)
    /// bluetoothd announces an adapter, then adds its managers, then powers it on.
    private static let startTime = Duration.seconds(2)

    package private(set) var status = AdapterStatus.unknown

    private let bluez: BlueZ
    private let choice: AdapterChoice
    private let role: AdapterRole
    private let onChange: (AdapterStatus) -> Void
    private var registrations: [Registration] = []
    private var followed: BluetoothAddress?
    private var departed: Adapter?
    private var resetEnd: Instant?
    private lazy var alarm = Alarm(on: bluez.loop.scheduler) { [weak self] in self?.update() }

    fileprivate init(
        _ bluez: BlueZ, _ choice: AdapterChoice, _ role: AdapterRole,
        _ onChange: @escaping (AdapterStatus) -> Void
    ) {
        self.bluez = bluez
        self.choice = choice
        self.role = role
        self.onChange = onChange
        registrations = [bluez.statusObservers.add { self.update() }, bluez.use()]
        status = assess()
    }

    package func cancel() {
        alarm.cancel()
        for registration in registrations { registration.cancel() }
        registrations = []
    }

    private func update() {
        let next = assess()
        guard next != status else { return }
        status = next
        bluez.log(.debug, "Bluetooth is \(next.state): \(next.reason)")
        onChange(next)
    }

    private func assess() -> AdapterStatus {
        let now = bluez.loop.scheduler.now
        if let last = status.adapter, isDeparting(last) {
            (departed, resetEnd) = (last, now + Self.resetTime)
        }
        if let end = resetEnd, end <= now { (departed, resetEnd) = (nil, nil) }
        var wake = resetEnd
        var next: AdapterStatus
        if let adapter = pick() {
            next = .of(adapter, for: role)
            let startEnd = adapter.appearance + Self.startTime
            // A first answer is given at once; after that, no state is shown for just a moment.
            if next.state != .poweredOn, status.state != .unknown, status.adapter != adapter,
                now < startEnd
            {
                next = status.adapter == nil ? status : .resetting
                wake = startEnd
            } else {
                (departed, resetEnd, wake) = (nil, nil, nil)
                if next.state == .poweredOn || choice != .any { followed = adapter.address }
            }
        } else {
            next = .obstacle(in: bluez) ?? .missing(choice, among: bluez.adapters)
            if resetEnd != nil, next.state != .unauthorized {
                next = .resetting
            } else if next.state == .unknown {
                // The bus is back, and the daemon's answer is on its way.
                next = status.state == .resetting ? next : status
            }
        }
        alarm.set(wake)
        next.hasAnswered =
            next.state != .unauthorized && (status.hasAnswered || bluez.daemon == .ready)
        return next
    }

    /// An adapter that is pulled out is powered off, and then loses its interfaces one by one.
    private func isDeparting(_ adapter: Adapter) -> Bool {
        !adapter.isPresent || role.shortcoming(of: adapter) != nil
            || status.state == .poweredOn && !adapter.isPowered && adapter.isUnplugged
    }

    private func pick() -> Adapter? {
        let adapters = bluez.adapters.filter { $0 != departed }
        if let same = adapters.first(where: { $0.address == followed }) { return same }
        if followed != nil, resetEnd != nil { return nil }
        let allowed = adapters.filter(choice.allows)
        let fit = allowed.filter { role.shortcoming(of: $0) == nil }
        return fit.first(where: \.isPowered) ?? fit.first ?? allowed.first
    }
}
