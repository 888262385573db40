import Glibc
import NighCore
import NighDBus
import NighSystem

extension Adapter {
    /// Connects over LE, and waits for the peer's services. `isBrief` is for a use that can simply
    /// be repeated, and saves waiting to see whether someone else's link to the peer will last.
    package func openGATT(
        _ peer: DeviceAddress, isBrief: Bool = false,
        completion: @escaping (Result<GATTClient, NighError>) -> Void
    ) -> Registration {
        let dial = GATTDial(self, peer: peer, completion: completion)
        dial.begin(isBrief: isBrief)
        return Registration { dial.cancel() }
    }
}

/// `Device1.Connect` would page a dual-mode peer over Classic, even while LE is up. So for a public
/// address the LE link is raised by calling a PSM that nobody has; the daemon then attaches to it.
/// So it is for a device that the daemon has forgotten, as after a read or once a scan has stopped.
private final class GATTDial {
    private static let unassignedPSM: UInt16 = 0x7f
    private static let timeLimit = Duration.seconds(25)

    private let adapter: Adapter
    private let peer: DeviceAddress
    private let link: PeerLink
    private var completion: ((Result<GATTClient, NighError>) -> Void)?
    private var registrations: [Registration] = []
    private var isLinked = false
    private lazy var timeout = Alarm(on: adapter.bluez.loop.scheduler) { [weak self] in
        self?.giveUp()
    }

    init(
        _ adapter: Adapter, peer: DeviceAddress,
        completion: @escaping (Result<GATTClient, NighError>) -> Void
    ) {
        self.adapter = adapter
        self.peer = peer
        self.completion = completion
        link = adapter.links.link(to: peer.address)
    }

    func begin(isBrief: Bool) {
        timeout.set(after: Self.timeLimit)
        registrations.append(link.reach(overLE: true, isBrief: isBrief) { self.connect() })
    }

    func cancel() {
        completion = nil
        timeout.cancel()
        for registration in registrations { registration.cancel() }
        registrations = []
    }

    private func connect() {
        guard adapter.isPresent else { return finish(.failure(adapter.goneError)) }
        registrations.append(adapter.deviceObservers.add { self.receive($0) })
        if adapter.isLinkedOverLE(peer.address) { return linked() }
        if peer.isRandom, adapter.device(peer.address) != nil { return askDaemon() }
        let probe = adapter.connect(.lowEnergy, to: peer, port: Self.unassignedPSM) { [self] in
            switch $0 {
            case .failure(let error) where error.code == EAFNOSUPPORT: askDaemon()
            case .failure(let error) where !adapter.isLinkedOverLE(peer.address):
                finish(.failure(adapter.explaining(error, "cannot connect to \(peer)")))
            case .failure, .success: linked()
            }
        }
        registrations.append(probe)
        adapter.restartScan()
    }

    private func askDaemon() {
        guard let device = adapter.device(peer.address) else {
            return fail(.unavailable, "it has not been heard lately")
        }
        link.isStored = true
        let call = adapter.bluez.call(device.path, BlueZInterface.device, "Connect") { [self] in
            guard case .failure(let error) = $0, !error.isBlueZ("InProgress"),
                !error.isBlueZ("AlreadyConnected")
            else { return linked() }
            finish(.failure(error.explaining("cannot connect to \(peer)")))
        }
        registrations.append(call)
        adapter.restartScan()
    }

    private func linked() {
        isLinked = true
        check()
    }

    private func receive(_ change: ObjectChange?) {
        guard let change else { return finish(.failure(adapter.goneError)) }
        guard isLinked, change.kind != .removed else { return }
        if change.kind == .changed, change.properties["Connected"]?.bool == false,
            change.path == adapter.device(peer.address)?.path
        {
            return fail(.notConnected, "it disconnected")
        }
        if change.properties["ServicesResolved"] != nil { check() }
    }

    private func check() {
        guard let device = adapter.device(peer.address), device.isConnected,
            device.properties["ServicesResolved"]?.bool == true
        else { return }
        // The daemon may signal that before the attributes, but signals all before it answers.
        let question: [BusValue] = [.string(BlueZInterface.device), .string("ServicesResolved")]
        let call = adapter.bluez.call(device.path, StandardInterface.properties, "Get", question) {
            [self] result in
            guard (try? result.get())?.first?.bool == true else { return }
            finish(.success(GATTClient(adapter, path: device.path, peer: peer)))
        }
        registrations.append(call)
    }

    private func giveUp() {
        guard isLinked else { return fail(.timedOut, "no answer in \(Self.timeLimit.spoken)") }
        fail(
            .timedOut,
            "bluetoothd did not list its services in \(Self.timeLimit.spoken); check that "
                + "ReverseServiceDiscovery is not false in /etc/bluetooth/main.conf")
    }

    private func fail(_ code: NighError.Code, _ cause: String) {
        finish(.failure(NighError(code, "cannot connect to \(peer): \(cause)")))
    }

    private func finish(_ result: Result<GATTClient, NighError>) {
        let completion = completion
        cancel()
        completion?(result)
    }
}
