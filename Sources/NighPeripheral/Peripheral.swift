import NighBlueZ
import NighCore
import NighDBus
import NighGATT
import NighSystem

/// Where a peripheral's events go.
package protocol PeripheralEventSink: AnyObject {
    /// Whether so many wait that centrals must not cause more.
    var isBehind: Bool { get }
    func post(_ event: PeripheralEvent)
    /// Later events wait for the matching `resume`. Pauses end in the order in which they began.
    func pause()
    func resume()
}

/// The engine of one peripheral manager. Use it under the loop's lock.
package final class Peripheral {
    package private(set) var status = PeripheralStatus()
    package private(set) lazy var server = GATTServer(bluez: bluez) { [weak self] in
        self?.relay($0)
    }

    package var isAdvertising: Bool { advertiser.isAdvertising }

    private let bluez: BlueZ
    private let workers: WorkerPool
    private let keeper: StateKeeper?
    private let showsPowerAlert: Bool
    private let events: any PeripheralEventSink
    private var watch: AdapterWatch?
    private var pairingHint: Registration?
    private var restored: [GATTService] = []
    /// Each holds a descriptor, so a central has one at most.
    private var latencyRequests: [BluetoothAddress: Registration] = [:]
    private lazy var advertiser = LEAdvertiser(bluez: bluez) { [weak self] in self?.relay($0) }
    private lazy var listeners = ChannelListeners(
        onAccept: { [weak self] in self?.accept($0, psm: $1) },
        onLoss: { [events] in events.post(.failed($0)) })

    package init(
        bluez: BlueZ, workers: WorkerPool, keeper: StateKeeper?, showsPowerAlert: Bool,
        events: any PeripheralEventSink
    ) {
        self.bluez = bluez
        self.workers = workers
        self.keeper = keeper
        self.showsPowerAlert = showsPowerAlert
        self.events = events
    }

    package func start(on choice: AdapterChoice, restoring state: RestoredState?) throws(NighError)
    {
        server.requests.isBehind = { [events] in events.isBehind }
        // After an outage, a central that sees the advertisement must find every service.
        server.publisher.onSettled = { [weak self] in
            self?.advertiser.adapter = self?.server.adapter
        }
        if let state {
            for service in state.services { try server.publisher.restore(service) }
            if let advertisement = state.advertisement { advertiser.restore(advertisement) }
            restored = state.services
            events.post(.restored(state))
        }
        pairingHint = bluez.explainPairingPrompts { [weak self] in self?.server.adapter }
        let watch = bluez.watch(choice, for: .peripheral) { [weak self] in self?.follow($0) }
        self.watch = watch
        if watch.status.state == .unknown {
            status = PeripheralStatus(watch.status)
        } else {
            follow(watch.status)
        }
    }

    package func add(_ service: GATTService) throws(NighError) {
        try service.validate()
        _ = try adapter(to: "add a service")
        // Or a program that adds its services at each start would gain a copy each time.
        restored.removeAll { !server.table.services.contains($0) }
        guard restored.contains(service) || !restored.contains(where: { $0.uuid == service.uuid })
        else {
            throw NighError(
                .invalidState,
                "service \(service.uuid) was restored and is published; use the one from the "
                    + "restore event, or remove that first")
        }
        try server.add(service)
        save()
    }

    package func remove(_ service: GATTService) throws(NighError) {
        try server.remove(service)
        save()
    }

    package func removeAllServices() {
        server.removeAll()
        save()
    }

    package func startAdvertising(_ advertisement: AdvertisementData) throws(NighError) {
        try advertisement.validate()
        _ = try adapter(to: "advertise")
        try advertiser.start(advertisement)
        save()
    }

    package func stopAdvertising() {
        advertiser.stop()
        save()
    }

    package func setLatency(_ latency: ConnectionLatency, for central: CentralID)
        throws(NighError)
    {
        guard let adapter = server.adapter, let peer = server.address(of: central) else {
            throw NighError(.notConnected, "the central is not connected")
        }
        let request = try adapter.setLatency(
            latency == .low ? .low : latency == .medium ? .medium : .high, for: peer.address
        ) { [weak self] error in
            self?.latencyRequests[peer.address] = nil
            if let error { self?.events.post(.failed(error)) }
        }
        latencyRequests.updateValue(request, forKey: peer.address)?.cancel()
    }

    package func publishChannel(isEncrypted: Bool) throws(NighError) -> UInt16 {
        try listeners.publish(on: try adapter(to: "publish a channel"), isEncrypted: isEncrypted)
    }

    package func unpublishChannel(_ psm: UInt16) throws(NighError) { try listeners.unpublish(psm) }

    /// What is saved stays saved.
    package func close() {
        advertiser.close()
        server.close()
        listeners.close()
        for request in latencyRequests.values { request.cancel() }
        latencyRequests = [:]
        pairingHint.take()?.cancel()
        watch.take()?.cancel()
    }

    private func adapter(to action: String) throws(NighError) -> Adapter {
        guard let adapter = server.adapter else {
            let cause = status.state == .unknown ? "wait for the first state event" : status.reason
            throw NighError(.invalidState, "cannot \(action) unless powered on: \(cause)")
        }
        return adapter
    }

    private func follow(_ adapterStatus: AdapterStatus) {
        let before = status
        status = PeripheralStatus(adapterStatus)
        if status != before { events.post(.status(status)) }
        if showsPowerAlert, status.state == .poweredOff,
            (status.state, status.reason) != (before.state, before.reason)
        {
            events.post(.powerAlert(status.reason))
        }
        let adapter = status.state == .poweredOn ? adapterStatus.adapter : nil
        if adapter !== server.adapter { advertiser.adapter = nil }
        server.adapter = adapter
        if let adapter { listeners.move(to: adapter) }
    }

    /// A refusal takes the service or the advertisement out of what is saved.
    private func relay(_ event: PeripheralEvent) {
        if case .serviceAdded(_, .some) = event { save() }
        if case .advertisingStarted(.failure) = event { save() }
        events.post(event)
    }

    /// Results wait for the disk, so that a process killed right after one is restored with it.
    private func save() {
        guard let keeper else { return }
        let state = RestoredState(
            services: server.table.services, advertisement: advertiser.advertisement)
        guard keeper.stage(state) else { return }
        events.pause()
        workers.run(on: ObjectIdentifier(keeper), keeper.flush) { [events] failure in
            if let failure { events.post(.failed(failure)) }
            events.resume()
        }
    }

    private func accept(_ socket: BluetoothSocket, psm: UInt16) {
        guard !events.isBehind else {
            return bluez.log(.warning, "closed a new L2CAP channel, because too many events wait")
        }
        let central = server.central(at: socket.peer)
        do {
            events.post(.channelOpened(try L2CAPChannel(socket, psm: psm, central: central)))
        } catch {
            events.post(.failed(error.explaining("cannot take a channel from \(central.address)")))
        }
    }
}
