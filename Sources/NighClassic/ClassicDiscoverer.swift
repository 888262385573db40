import NighBlueZ
import NighCore
import NighDBus
import NighRadio

/// Runs inquiry in rounds. bluetoothd signals a device again only if something about it changed,
/// but clears every signal strength when a scan stops: so each round is a new scan, and who has a
/// strength at its end was heard in it.
final class ClassicDiscoverer {
    /// An inquiry takes 10.24 s, and names are fetched after it.
    private static let roundTime = Duration.seconds(15)

    private let setup: ClassicSetup
    private let uuid: [UInt8]
    private let uuidText: String
    private let report: (ClassicEvent) -> Void
    private var directory: ClassicDirectory
    private var watch: AdapterWatch?
    private var adapter: Adapter?
    private var registrations: [Registration] = []
    private var checking: Registration?
    private lazy var start = Alarm(on: scheduler) { [weak self] in self?.follow() }
    private lazy var round = Alarm(on: scheduler) { [weak self] in self?.endRound() }

    private var scheduler: Scheduler { setup.bluez.loop.scheduler }

    init(uuid: [UInt8], setup: ClassicSetup, report: @escaping (ClassicEvent) -> Void) {
        self.uuid = uuid
        self.setup = setup
        self.report = report
        uuidText = SDPRecord.text(of: uuid)
        directory = ClassicDirectory(ClassicNaming(setup.service))
        watch = setup.bluez.watch(setup.choice, for: .classic) { _ in self.follow() }
        start.set(after: .zero)
    }

    func stop() {
        start.cancel()
        stopScanning()
        watch.take()?.cancel()
    }

    private func stopScanning() {
        adapter = nil
        round.cancel()
        checking.take()?.cancel()
        for registration in registrations { registration.cancel() }
        registrations = []
    }

    private func follow() {
        start.cancel()
        guard let status = watch?.status else { return }
        let usable = status.state == .poweredOn ? status.adapter : nil
        guard usable == nil || usable != adapter else { return }
        stopScanning()
        apply(directory.forgetAll())
        guard watch != nil, status.state != .unknown else { return }
        guard let usable else { return report(.failed(status.error)) }
        adapter = usable
        registrations = [
            usable.scan(
                .classic, onSighting: { self.hear($0) }, onFailure: { self.report(.failed($0)) }),
            setup.bluez.observe { self.notice($0, on: usable) },
        ]
        round.set(after: Self.roundTime)
        report(.scanning)
    }

    private func hear(_ device: Device) {
        guard !device.id.isRandom else { return }
        let sighting = ClassicDirectory.Sighting(
            name: device.name,
            listsService: device.properties["UUIDs"]?.strings?.contains(uuidText) == true,
            isHeardOverLE: ["ServiceData", "ManufacturerData"].contains {
                device.properties[$0] != nil
            })
        apply(directory.hear(sighting, from: device.id.address))
        tellStrength(of: device.id.address)
    }

    private func notice(_ change: ObjectChange, on adapter: Adapter) {
        guard change.interface == BlueZInterface.device, change.path.hasPrefix(adapter.path + "/")
        else { return }
        if change.kind == .removed {
            let address = change.properties["Address"]?.string.flatMap(BluetoothAddress.init)
            if let address { apply(directory.forget(address)) }
        } else if change.kind == .changed, change.properties["Name"] != nil,
            let device = setup.bluez.device(at: change.path), device.rssi == nil
        {
            // A check or a connection has fetched it between two inquiries.
            hear(device)
        }
    }

    private func endRound() {
        guard let adapter else { return }
        round.set(after: Self.roundTime)
        apply(directory.endRound { adapter.device($0)?.rssi != nil })
        adapter.restartScan()
    }

    private func apply(_ changes: [ClassicDirectory.Change]) {
        for change in changes {
            switch change {
            case .lost(let endpoint): report(.lost(endpoint))
            case .found(let advertisement, let address):
                guard let adapter else { continue }
                let route = ClassicRoute(
                    bluez: setup.bluez, adapter: adapter.address,
                    peer: DeviceAddress(address: address), uuid: uuid)
                report(.found(advertisement, route))
            }
        }
        if checking == nil, let adapter, let address = directory.nextToCheck {
            check(address, through: adapter)
        }
    }

    /// Many controllers will not ask for a name during an inquiry. The kernel pauses that to make
    /// a link, which is what the lookup is for.
    private func check(_ address: BluetoothAddress, through adapter: Adapter) {
        let peer = DeviceAddress(address: address)
        let nameBefore = adapter.device(address)?.name
        var question: Registration?
        let finish = { [self] (name: String?) in
            checking.take()?.cancel()
            // The answer may be older than a name that came meanwhile.
            let nameNow = adapter.device(address)?.name
            if nameNow != nameBefore, nameNow != name { return apply([]) }
            apply(directory.finishCheck(of: address, name: name))
            tellStrength(of: address)
        }
        let lookup = ChannelLookup(uuid, at: peer, through: adapter) { result in
            guard let channels = try? result.get() else { return finish(nil) }
            question = adapter.askName(of: address) {
                finish($0 ?? (channels.isEmpty ? nil : adapter.device(address)?.name))
            }
        }
        checking = Registration {
            question?.cancel()
            lookup.cancel()
        }
    }

    private func tellStrength(of address: BluetoothAddress) {
        guard let endpoint = directory.endpoint(at: address),
            let strength = adapter?.device(address)?.rssi
        else { return }
        report(.heard(endpoint, strength))
    }
}
