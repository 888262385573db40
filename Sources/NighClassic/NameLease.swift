import Glibc
import NighBlueZ
import NighCore
import NighDBus
import NighSystem

/// Borrows one adapter's name and discoverability, and gives them back.
///
/// To borrow: claim the adapter, read what a killed process left, save, rename, make discoverable.
/// To give back: the reverse. One step runs at a time, and `advance` works out the next from what
/// is so, whatever has happened to the daemon meanwhile. The discoverable timeout is left alone
/// and outrun, so that after a kill it still runs out.
final class NameLease {
    /// An earlier lease may still be giving the name back.
    private static let claimPatience = Duration.seconds(3)
    private static let claimPause = Duration.milliseconds(200)
    private static let retryTime = Duration.seconds(2)

    let address: BluetoothAddress
    /// The name to go by. Nil gives everything back, and ends the lease.
    var name: String? { didSet { if name != oldValue { nudge() } } }
    /// Gets nil when the name is on the air. After an error the lease keeps trying.
    var onResult: ((NighError?) -> Void)?
    var isOnAir: Bool { name != nil && applied == name && isMadeDiscoverable }

    private let bluez: BlueZ
    private let workers: WorkerPool
    private let file: SettingsFile?
    private let start: Instant
    private var watch: AdapterWatch?
    private var changes: Registration?
    private var delay: Registration?
    private var claim: Descriptor?
    private var isLoaded: Bool
    private var original: AdapterSettings?
    private var saved: AdapterSettings?
    /// What this lease has set since the adapter last changed its state.
    private var applied: String?
    private var isMadeDiscoverable = false
    private var hasRenamed = false
    private var isBusy = false
    private lazy var alarm = Alarm(on: bluez.loop.scheduler) { [weak self] in self?.advance() }

    init(
        _ name: String?, on address: BluetoothAddress, bluez: BlueZ, file: SettingsFile?,
        workers: WorkerPool
    ) {
        self.name = name
        self.address = address
        self.bluez = bluez
        self.file = file
        self.workers = workers
        isLoaded = file == nil
        start = bluez.loop.scheduler.now
        watch = bluez.watch(.address(address), for: .classic) { [self] _ in
            (applied, isMadeDiscoverable) = (nil, false)
            nudge()
        }
        changes = bluez.observe { self.notice($0) }
        nudge()
    }

    private func nudge() {
        guard watch != nil else { return }
        if name == nil, delay == nil { delay = bluez.delayClose() }
        alarm.set(after: .zero)
    }

    private func notice(_ change: ObjectChange) {
        guard change.kind == .changed, change.interface == BlueZInterface.adapter,
            let adapter = watch?.status.adapter, change.path == adapter.path, name != nil
        else { return }
        // Whether the user or the timeout ended it, it would have stayed off.
        if change.properties["Discoverable"]?.bool == false {
            original?.isDiscoverable = false
            isMadeDiscoverable = false
            nudge()
        }
        // The user's new name is the one to give back.
        if let alias = change.properties["Alias"]?.string, !AdapterSettings.isAdvertisement(alias) {
            original?.alias = Self.settings(of: adapter).alias
            applied = nil
            nudge()
        }
    }

    private func advance() {
        guard !isBusy, let status = watch?.status else { return }
        guard claim != nil || takeClaim() else { return }
        if !isLoaded, let file {
            return work(file.read) { [self] in
                (original, saved, isLoaded) = ($0, $0, true)
            }
        }
        if let name {
            if status.state == .poweredOn, let adapter = status.adapter {
                borrow(name, of: adapter)
            }
        } else if let original {
            guard let adapter = status.adapter else {
                // The adapter may yet return, but nobody should wait for that.
                if status.state != .unknown { delay.take()?.cancel() }
                return
            }
            giveBack(original, to: adapter)
        } else if saved != nil {
            save(nil)
        } else {
            end()
        }
    }

    private func takeClaim() -> Bool {
        do {
            claim = try Descriptor.claim("\(address)/name")
            return true
        } catch {
            let isEarly = bluez.loop.scheduler.now < start + Self.claimPatience
            if name == nil {
                end()
            } else if error.code != EADDRINUSE {
                fail(error.explaining("cannot claim the adapter's name"))
            } else if isEarly {
                alarm.set(after: Self.claimPause)
            } else {
                let message =
                    "another advertiser is using the name of Bluetooth adapter \(address), and "
                    + "Classic has just one; stop it, or choose another adapter or medium"
                fail(NighError(.unavailable, message))
            }
            return false
        }
    }

    private func borrow(_ name: String, of adapter: Adapter) {
        let alias = adapter.properties["Alias"]?.string ?? ""
        // Saved settings are out of date if the user has named the adapter since.
        if original == nil || !hasRenamed && !AdapterSettings.isAdvertisement(alias) {
            original = Self.settings(of: adapter)
        }
        if file != nil, saved != original {
            save(original)
        } else if applied != name {
            hasRenamed = true
            set("Alias", to: .string(name), on: adapter) { [self] in applied = name }
        } else if !isMadeDiscoverable {
            set("Discoverable", to: .bool(true), on: adapter) { [self] in isMadeDiscoverable = true
            }
        } else {
            onResult?(nil)
        }
    }

    /// The name goes back last, since it is the sign that something is still borrowed.
    private func giveBack(_ settings: AdapterSettings, to adapter: Adapter) {
        let properties = adapter.properties
        guard hasRenamed || AdapterSettings.isAdvertisement(properties["Alias"]?.string ?? "")
        else {
            original = nil
            return advance()
        }
        let restoreName = { [self] in
            set("Alias", to: .string(settings.alias), on: adapter) { [self] in original = nil }
        }
        let isDiscoverable = isMadeDiscoverable || properties["Discoverable"]?.bool == true
        guard isDiscoverable, !settings.isDiscoverable else { return restoreName() }
        set("Discoverable", to: .bool(false), on: adapter, then: restoreName)
    }

    /// An advertisement was left by a process that was killed and had no state directory.
    private static func settings(of adapter: Adapter) -> AdapterSettings {
        let properties = adapter.properties
        let alias = properties["Alias"]?.string ?? ""
        let isLeftover = AdapterSettings.isAdvertisement(alias)
        return AdapterSettings(
            alias: isLeftover || alias == properties["Name"]?.string ? "" : alias,
            isDiscoverable: !isLeftover && properties["Discoverable"]?.bool == true)
    }

    private func set(
        _ property: String, to value: BusValue, on adapter: Adapter, then: @escaping () -> Void
    ) {
        isBusy = true
        adapter.set(property, to: value) { [self] result in
            isBusy = false
            guard adapter.isPresent else { return alarm.set(after: .zero) }
            if let error = result.failure {
                return fail(error.explaining("cannot set \(property) of \(adapter.name)"))
            }
            then()
            advance()
        }
    }

    private func save(_ settings: AdapterSettings?) {
        work { [file] () throws(NighError) in
            try file?.write(settings)
        } then: { [self] _ in
            saved = settings
        }
    }

    private func work<Value>(
        _ job: @escaping () throws(NighError) -> Value, then: @escaping (Value) -> Void
    ) {
        isBusy = true
        workers.run(on: address) {
            Result(catching: job)
        } then: { [self] result in
            isBusy = false
            do throws(NighError) {
                then(try result.get())
                advance()
            } catch {
                fail(error)
                if name == nil { end() }
            }
        }
    }

    private func fail(_ error: NighError) {
        alarm.set(after: Self.retryTime)
        guard name == nil else { return onResult?(error) ?? () }
        guard let delay = delay.take() else { return }
        bluez.log(.warning, "the name of Bluetooth adapter \(address) is not restored: \(error)")
        delay.cancel()
    }

    private func end() {
        alarm.cancel()
        (claim, onResult) = (nil, nil)
        changes.take()?.cancel()
        watch.take()?.cancel()
        delay.take()?.cancel()
    }
}
