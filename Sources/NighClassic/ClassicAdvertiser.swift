import NighBlueZ
import NighCore
import NighDBus
import NighSystem

/// Listens on RFCOMM, publishes the service record, and then takes the adapter's name.
///
/// bluetoothd gives a profile's UUID to one process and serves it on every adapter. So the profile
/// here is only a carrier for the record, under a UUID of its own, and nigh does the listening.
/// The channel follows from the service, so that the record of any process leads to the one that
/// advertises on the adapter that was called.
final class ClassicAdvertiser {
    /// BlueZ's own profiles have fixed channels up to 17, and the kernel gives out the lowest.
    private static let preferredChannels = 18...UInt16(30)
    private static let retryTime = Duration.seconds(2)

    var name: String {
        didSet {
            isAnnounced = false
            lease?.name = name
            if name == oldValue { retry.set(after: .zero) }
        }
    }

    private let setup: ClassicSetup
    private let uuid: [UInt8]
    private let report: (ClassicEvent) -> Void
    private let profilePath: String
    private var export: Registration?
    private var watch: AdapterWatch?
    private var listening: (address: BluetoothAddress, listener: BluetoothListener)?
    /// The daemon that has the record, or has been sent it.
    private var recordOwner: String?
    private var registration: Registration?
    private var lease: NameLease?
    private var isAnnounced = false
    private lazy var retry = Alarm(on: setup.bluez.loop.scheduler) { [weak self] in self?.advance()
    }

    init(
        name: String, uuid: [UInt8], setup: ClassicSetup, report: @escaping (ClassicEvent) -> Void
    ) {
        self.name = name
        self.uuid = uuid
        self.setup = setup
        self.report = report
        profilePath = setup.bluez.newPath("profile")
        let methods = [BusMethod("Release") { $0.reply() }]
        export = setup.bluez.bus.export(
            profilePath, [BusInterface(BlueZInterface.profile, methods: methods)])
        watch = setup.bluez.watch(setup.choice, for: .classic) { [self] _ in
            isAnnounced = false
            advance()
        }
        retry.set(after: .zero)
    }

    func stop() {
        retry.cancel()
        withdraw()
        export.take()?.cancel()
        watch.take()?.cancel()
    }

    private func withdraw() {
        lease.take()?.name = nil
        listening.take()?.listener.close()
        registration.take()?.cancel()
        guard let owner = recordOwner.take(), owner == setup.bluez.owner else { return }
        setup.bluez.call(
            "/org/bluez", BlueZInterface.profileManager, "UnregisterProfile", [.path(profilePath)])
    }

    private func advance() {
        guard let status = watch?.status, status.state != .unknown else { return }
        guard status.state == .poweredOn, let adapter = status.adapter else {
            return report(.failed(status.error))
        }
        do throws(NighError) {
            let listener = try listener(on: adapter)
            if recordOwner != setup.bluez.owner { return register(channel: listener.port) }
            guard registration == nil else { return }
            if let lease { return announce(lease) }
            let lease = try setup.lease(name, on: adapter.address)
            lease.onResult = { [weak self, weak lease] error in
                guard let self, let lease, lease === self.lease else { return }
                if let error { report(.failed(error)) } else { announce(lease) }
            }
            self.lease = lease
        } catch {
            fail(error)
        }
    }

    private func announce(_ lease: NameLease) {
        guard lease.isOnAir, registration == nil, recordOwner == setup.bluez.owner, !isAnnounced
        else { return }
        isAnnounced = true
        report(.advertising)
    }

    private func listener(on adapter: Adapter) throws(NighError) -> BluetoothListener {
        if let listening, listening.address == adapter.address { return listening.listener }
        withdraw()
        let preferred = Array(Self.preferredChannels)
        let first = Int(uuid[0]) % preferred.count
        let channels = Array(preferred[first...] + preferred[..<first])
        let listener = try adapter.listenRFCOMM(channels: channels) { [self] socket in
            do throws(NighError) {
                report(.accepted(try socket.link(medium: .classic, loop: setup.bluez.loop)))
            } catch {
                setup.bluez.log(.info, error.message)
            }
        }
        listening = (adapter.address, listener)
        return listener
    }

    private func register(channel: UInt16) {
        let record = SDPRecord.xml(uuid: uuid, channel: channel, name: setup.service.id)
        let options: BusProperties = ["Role": .string("server"), "ServiceRecord": .string(record)]
        let carrier = SDPRecord.text(of: Randomness().bytes(uuid.count))
        recordOwner = setup.bluez.owner
        registration?.cancel()
        registration = setup.bluez.call(
            "/org/bluez", BlueZInterface.profileManager, "RegisterProfile",
            [.path(profilePath), .string(carrier), .properties(options)]
        ) { [self] result in
            registration = nil
            guard let error = result.failure, !error.isBlueZ("AlreadyExists") else {
                return advance()
            }
            recordOwner = nil
            fail(error.explaining("cannot publish the RFCOMM service"))
        }
    }

    private func fail(_ error: NighError) {
        retry.set(after: Self.retryTime)
        report(.failed(error))
    }
}
