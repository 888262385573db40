import NighCore
import NighDBus
import NighSystem

/// One context's view of bluetoothd. It is on the bus only while something has need of it.
///
/// Use it only under the loop's lock. No callback runs inside the call that set it up.
package final class BlueZ {
    enum Daemon: Equatable {
        case unknown
        case absent
        case denied
        case failing(String)
        case ready
    }

    private static let name = "org.bluez"
    private static let listingTime = Duration.seconds(5)
    /// The bus logs every call that it denies.
    private static let retryTimes = Duration.seconds(1)...Duration.seconds(60)

    package let loop: EventLoop
    package let log: Log
    /// What it exports answers bluetoothd alone.
    package let bus: Bus
    /// The unique name of the running bluetoothd.
    package private(set) var owner: String?

    private(set) var daemon = Daemon.unknown
    /// In the order of their numbers.
    private(set) var adapters: [Adapter] = []
    private(set) var cache = ObjectCache()
    private(set) var isClosing = false
    let statusObservers = Observers<Void>()
    private let objectObservers = Observers<ObjectChange>()
    private var inquiry: Registration?
    private var isTerminated = false
    private var retryTime = retryTimes.lowerBound
    private var lastPath: UInt64 = 0
    private var users = 0
    private var delays = 0
    private var idleWait: Registration?
    private var onClosed: (() -> Void)?
    private lazy var retry = Alarm(on: loop.scheduler) { [weak self] in self?.findOwner() }

    package init(loop: EventLoop, log: Log, busAddress: String? = nil) {
        self.loop = loop
        self.log = log
        bus = Bus(loop: loop, log: log, address: busAddress)
        bus.admits = { [weak self] in $0 == self?.owner }
        bus.onStateChange = { [weak self] in self?.busChanged() }
        bus.onSignal = { [weak self] in self?.receive($0) }
    }

    /// Calls the bluetoothd that is running now, never its successor. After `terminate` nothing
    /// completes: each call would fail at once, and a caller that tries again would never stop.
    @discardableResult
    package func call(
        _ path: String, _ interface: String, _ member: String, _ arguments: [BusValue] = [],
        timeout: Duration = .seconds(25), completion: Bus.Completion? = nil
    ) -> Registration {
        bus.call(
            owner ?? Self.name, path, interface, member, arguments, timeout: timeout,
            completion: isTerminated ? nil : completion)
    }

    /// Tells bluetoothd, and no one else, of an exported object's new values.
    package func emitChange(_ path: String, _ interface: String, _ changed: BusProperties)
        throws(BusError)
    {
        try bus.emit(
            path, StandardInterface.properties, "PropertiesChanged",
            [.string(interface), .properties(changed), .strings([])], to: owner ?? Self.name)
    }

    package func properties(_ path: String, _ interface: String) -> BusProperties? {
        cache.objects[path]?[interface]
    }

    /// When the daemon goes, all of its objects are reported as removed.
    package func observe(_ handler: @escaping (ObjectChange) -> Void) -> Registration {
        objectObservers.add(handler)
    }

    /// A path for an export, never given out before.
    package func newPath(_ kind: String) -> String {
        lastPath += 1
        return "/nigh/\(kind)\(lastPath)"
    }

    /// Keeps the bus, and makes `close` wait, until it is canceled.
    package func delayClose() -> Registration {
        delays += 1
        return Registration { [self] in
            delays -= 1
            settle()
        }
    }

    /// Runs `completion` when nothing delays it and the calls in flight are answered.
    package func close(then completion: @escaping () -> Void) {
        isClosing = true
        onClosed = completion
        for adapter in adapters { adapter.links.hurry() }
        settle()
    }

    /// Leaves the bus now and for good, and lets go of every callback.
    package func terminate() {
        (isClosing, isTerminated) = (true, true)
        for adapter in adapters { adapter.links.dropAll() }
        statusObservers.removeAll()
        objectObservers.removeAll()
        onClosed = nil
        bus.terminate()
        adopt(nil, .unknown)
    }

    /// Joins the bus, and stays until this is canceled.
    func use() -> Registration {
        users += 1
        if !isTerminated { bus.start() }
        return Registration { [self] in
            users -= 1
            settle()
        }
    }

    private var isUnneeded: Bool { delays == 0 && (users == 0 || isClosing) }

    private func settle() {
        guard isUnneeded, idleWait == nil else { return }
        idleWait = bus.whenIdle { [self] in
            idleWait = nil
            guard isUnneeded else { return }
            if users == 0 {
                bus.stop()
                adopt(nil, .unknown)
            }
            onClosed.take()?()
        }
    }

    private func busChanged() {
        adopt(nil, .unknown)
        guard case .connected = bus.state else { return }
        let rules = [
            "sender='\(Bus.daemon)',member='NameOwnerChanged',arg0='\(Self.name)'",
            "sender='\(Self.name)'",
        ]
        for rule in rules {
            bus.callDaemon("AddMatch", [.string("type='signal'," + rule)], completion: nil)
        }
        findOwner()
    }

    private func findOwner() {
        inquiry = bus.callDaemon("GetNameOwner", [.string(Self.name)]) { [weak self] result in
            switch result {
            case .success(let values): self?.meet(values.first?.string ?? "")
            case .failure(let error): self?.fail(error)
            }
        }
    }

    /// An empty name means that there is no owner.
    private func meet(_ name: String) {
        guard !name.isEmpty else { return adopt(nil, .absent) }
        if name != owner { adopt(name, daemon == .ready ? .unknown : daemon) }
        inquiry?.cancel()
        inquiry = call(
            "/", StandardInterface.objectManager, "GetManagedObjects", timeout: Self.listingTime
        ) { [weak self] result in
            guard let self else { return }
            switch result {
            case .success(let values):
                (daemon, retryTime) = (.ready, Self.retryTimes.lowerBound)
                publish(cache.load(values.first), isListing: true)
            case .failure(let error): fail(error)
            }
        }
    }

    private func fail(_ error: BusError) {
        switch error.name {
        case BusError.Name.nameHasNoOwner, BusError.Name.serviceUnknown: return adopt(nil, .absent)
        case BusError.Name.accessDenied: adopt(owner, .denied)
        default: adopt(owner, .failing(error.description))
        }
        retry.set(after: retryTime)
        retryTime = (retryTime * 2).clamped(to: Self.retryTimes)
    }

    /// Forgets all that the last daemon said.
    private func adopt(_ owner: String?, _ daemon: Daemon) {
        inquiry.take()?.cancel()
        retry.cancel()
        self.owner = owner
        self.daemon = daemon
        publish(cache.removeAll(), isListing: true)
    }

    private func receive(_ signal: BusSignal) {
        if signal.sender == Bus.daemon {
            let names = signal.arguments.compactMap(\.string)
            guard signal.member == "NameOwnerChanged", names.count == 3, names[0] == Self.name
            else { return }
            meet(names[2])
        } else if daemon == .ready {
            // What comes before the listing is in the listing.
            publish(cache.apply(signal), isListing: false)
        }
    }

    private func publish(_ changes: [ObjectChange], isListing: Bool) {
        var touchesAdapter = isListing
        for change in changes where change.interface == BlueZInterface.adapter {
            touchesAdapter = true
            guard change.kind != .changed else { continue }
            adapters.first { $0.path == change.path }?.vanish()
            adapters.removeAll { $0.path == change.path }
            guard change.kind == .added, let adapter = Adapter(self, path: change.path) else {
                continue
            }
            adapters.append(adapter)
            adapters.sort { ($0.path.utf8.count, $0.path) < ($1.path.utf8.count, $1.path) }
        }
        for change in changes {
            for adapter in adapters { adapter.receive(change) }
            objectObservers.tell(change)
            if change.kind != .changed, adapters.contains(where: { $0.path == change.path }) {
                touchesAdapter = true
            }
        }
        if touchesAdapter { statusObservers.tell(()) }
    }
}
