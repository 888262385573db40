import NighBlueZ
import NighCore
import NighDBus
import NighGATT

/// Keeps services published whenever there is an adapter, and serves them. Use it under the loop's
/// lock. No event comes from inside a call.
package final class GATTServer {
    /// Set it while the adapter is powered on, and to nil otherwise.
    package var adapter: Adapter? {
        didSet { if adapter !== oldValue { adapterChanged() } }
    }

    package var table: ServiceTable { publisher.table }

    let centrals: CentralDirectory
    let requests: RequestDesk
    let publisher: Publisher
    private let bluez: BlueZ
    private let queueLimit: Int
    private let events: EventOutlet
    private var observer: Registration?

    package init(
        bluez: BlueZ, queueLimit: Int = GATTLimits.queuedUpdates,
        events handler: @escaping (PeripheralEvent) -> Void
    ) {
        self.bluez = bluez
        self.queueLimit = queueLimit
        events = EventOutlet(scheduler: bluez.loop.scheduler, handler: handler)
        centrals = CentralDirectory(bluez: bluez)
        requests = RequestDesk(bluez: bluez, centrals: centrals, events: events)
        publisher = Publisher(scheduler: bluez.loop.scheduler, events: events)
        centrals.onChange = { [weak publisher] central in
            for subscriptions in publisher?.allSubscriptions ?? [] {
                subscriptions.refresh(central)
            }
        }
        requests.onWriteAnswered = { [weak publisher] in
            publisher?.subscriptions(of: $0)?.answeredWrite()
        }
    }

    package func add(_ service: GATTService) throws(NighError) { try publisher.add(service) }

    package func remove(_ service: GATTService) throws(NighError) { try publisher.remove(service) }

    package func removeAll() { publisher.removeAll() }

    /// `value` starts at the request's offset.
    package func respond(
        to request: RequestID, withResult result: ATTError = .success, value: [UInt8] = []
    ) throws(NighError) {
        try requests.respond(to: request, result: result, value: value, isWhole: false)
    }

    package func respond(to request: RequestID, withWholeValue value: [UInt8]) throws(NighError) {
        try requests.respond(to: request, result: .success, value: value, isWhole: true)
    }

    @discardableResult
    package func updateValue(
        _ value: [UInt8], for characteristic: GATTCharacteristic,
        onSubscribedCentrals chosen: [CentralID]? = nil
    ) throws(NighError) -> UpdateResult {
        if let subscriptions = publisher.subscriptions(of: characteristic) {
            return try subscriptions.update(value, for: chosen)
        }
        _ = try table.characteristic(characteristic.id)
        guard characteristic.properties.canNotify || characteristic.properties.canIndicate else {
            throw NighError(
                .invalidArgument,
                "characteristic \(characteristic.uuid) has neither notify nor indicate among its "
                    + "properties, so nobody can subscribe to it")
        }
        return UpdateResult(length: value.count, recipients: [])
    }

    package func subscribedCentrals(of characteristic: GATTCharacteristic) -> [Central] {
        publisher.subscriptions(of: characteristic)?.centrals ?? []
    }

    /// Whether an update for the central waits or is unconfirmed. If so, a ready event follows.
    package func hasQueuedUpdates(for characteristic: GATTCharacteristic, _ central: CentralID)
        -> Bool
    {
        publisher.subscriptions(of: characteristic)?.isBusy(with: central) ?? false
    }

    /// Nil once the central has left.
    package func address(of central: CentralID) -> DeviceAddress? {
        centrals.device(of: central)?.id
    }

    package func close() {
        events.close()
        adapter = nil
    }

    /// The central at the other end of a socket. Without bluetoothd, nothing would tell of its
    /// leaving, so it is not kept.
    func central(at peer: DeviceAddress) -> Central {
        let address = peer.address.description
        guard let adapter else {
            return Central(id: CentralID(rawValue: freshNumber()), address: address, mtu: nil)
        }
        let usualPath = adapter.path + "/dev_" + address.replacingScalars(with: "_") { $0 == ":" }
        return centrals.central(at: centrals.path(of: peer) ?? usualPath)
    }

    private func adapterChanged() {
        observer.take()?.cancel()
        centrals.removeAll()
        publisher.context = adapter.map { adapter in
            ServerContext(
                adapter: adapter, centrals: centrals, requests: requests,
                backlog: RadioBacklog(scheduler: bluez.loop.scheduler) { adapter.traffic },
                events: events, queueLimit: queueLimit)
        }
        if adapter != nil { observer = bluez.observe { [weak self] in self?.noticed($0) } }
    }

    private func noticed(_ change: ObjectChange) {
        // bluetoothd is also a client of each central, and shows the link's MTU on what it finds.
        if change.interface == BlueZInterface.characteristic, change.kind != .removed,
            let mtu = change.properties["MTU"]?.integer
        {
            let device = change.path.split(separator: "/").dropLast(2).joined(separator: "/")
            centrals.note(mtu: mtu, at: "/" + device)
        }
        guard change.interface == BlueZInterface.device else { return }
        let path = change.path
        let isConnected = change.properties["Connected"]?.bool
        if change.kind == .removed || (change.kind == .changed && isConnected == false) {
            let isPaired = change.kind != .removed && centrals.isBonded(at: path)
            departed(from: path, isPaired: isPaired)
        } else if isConnected == true {
            for subscriptions in publisher.allSubscriptions where subscriptions.isWaiting(for: path)
            {
                subscriptions.returned(path, as: centrals.central(at: path))
            }
        }
    }

    private func departed(from path: String, isPaired: Bool) {
        let central = centrals.remove(at: path, mayReturn: isPaired)
        if let central { requests.abandon(from: central.id) }
        for subscriptions in publisher.allSubscriptions {
            if let central {
                subscriptions.disconnected(central.id, pairedAs: isPaired ? path : nil)
            }
            if !isPaired { subscriptions.returned(path, as: nil) }
        }
    }
}
