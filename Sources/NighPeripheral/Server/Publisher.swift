import NighBlueZ
import NighCore
import NighDBus
import NighGATT

/// Keeps bluetoothd's database equal to a table of services. It registers one application at a
/// time, so that results come in order and services get the same handles each time.
final class Publisher {
    private(set) var table = ServiceTable()

    /// Set while there is an adapter.
    var context: ServerContext? {
        didSet {
            for application in applications { application.withdraw() }
            (applications, registering, published, refused) = ([], nil, [], [])
            retry.reset()
            publishSoon()
        }
    }

    /// Called whenever there is an adapter and nothing is left to publish.
    var onSettled: (() -> Void)?

    var allSubscriptions: [Subscriptions] { applications.flatMap(\.subscriptions.values) }

    private let scheduler: Scheduler
    private let events: EventOutlet
    private var applications: [Application] = []
    private var registering: Application?
    /// Those that the owner knows to be on this adapter.
    private var published = Set<GATTService>()
    /// Those that have never been published. A refusal takes them out of the table.
    private var untried = Set<GATTService>()
    /// Those that were published once, and that this adapter refused.
    private var refused = Set<GATTService>()
    /// How many calls of `add` await their result.
    private var owed: [GATTService: Int] = [:]
    private lazy var retry = OutageRetry(on: scheduler) { [weak self] in self?.publishNext() }

    init(scheduler: Scheduler, events: EventOutlet) {
        self.scheduler = scheduler
        self.events = events
    }

    func subscriptions(of characteristic: GATTCharacteristic) -> Subscriptions? {
        for application in applications {
            if let found = application.subscriptions[characteristic] { return found }
        }
        return nil
    }

    func add(_ service: GATTService) throws(NighError) {
        guard !published.contains(service) else { return events.post(.serviceAdded(service, nil)) }
        let isNew = !table.services.contains(service)
        try restore(service)
        if isNew { untried.insert(service) }
        owed[service, default: 0] += 1
        refused.subtract(group(of: service))
    }

    /// Like `add` for one that was published before: a refusal does not remove it.
    func restore(_ service: GATTService) throws(NighError) {
        try table.add(service)
        publishSoon()
    }

    func remove(_ service: GATTService) throws(NighError) {
        try table.remove(service)
        for _ in 0..<(owed.removeValue(forKey: service) ?? 0) {
            let error = NighError(.canceled, "service \(service.uuid) was removed first")
            events.post(.serviceAdded(service, error))
        }
        published.remove(service)
        untried.remove(service)
        refused.remove(service)
        guard let application = applications.first(where: { $0.services.contains(service) })
        else { return }
        if application === registering {
            registering.take()?.withdraw()
        } else {
            application.remove(service)
        }
        applications.removeAll(where: \.services.isEmpty)
        publishSoon()
    }

    func removeAll() {
        for application in applications { application.withdraw() }
        (applications, registering) = ([], nil)
        for service in table.services.reversed() { try? remove(service) }
        publishSoon()
    }

    private func publishSoon() { scheduler.soon { [weak self] in self?.publishNext() } }

    private func publishNext() {
        guard let context, registering == nil, !retry.isWaiting else { return }
        let settled = refused.union(applications.flatMap(\.services))
        guard let next = table.services.first(where: { !settled.contains($0) }) else {
            onSettled?()
            return
        }
        // BlueZ finds an included service only within one application.
        let group = group(of: next)
        for application in applications where application.services.contains(where: group.contains) {
            application.withdraw()
        }
        applications.removeAll(where: \.services.isEmpty)
        let application = Application(group, context: context) { [weak self] in
            self?.registered(group, error: $0)
        }
        applications.append(application)
        registering = application
    }

    /// The services that inclusion ties to `service`, in the table's order.
    private func group(of service: GATTService) -> [GATTService] {
        var members: Set = [service]
        var unvisited = [service]
        while let member = unvisited.popLast() {
            let includers = table.services.filter { $0.includedServices.contains(member) }
            unvisited += (member.includedServices + includers).filter {
                members.insert($0).inserted
            }
        }
        return table.services.filter(members.contains)
    }

    private func registered(_ group: [GATTService], error: BusError?) {
        let application = registering.take()
        defer { publishNext() }
        guard let error else {
            retry.reset()
            untried.subtract(group)
            for service in group where published.insert(service).inserted { report(service, nil) }
            return
        }
        application?.withdraw()
        applications.removeAll(where: \.services.isEmpty)
        guard !retry.absorbs(error) else { return }
        // Those that were only drawn in by a newcomer get another try without it.
        let newcomers = self.group(of: group[0]).filter(untried.contains)
        for service in newcomers.isEmpty ? group : newcomers {
            report(service, error.explaining("bluetoothd did not add service \(service.uuid)"))
            published.remove(service)
            refused.insert(service)
        }
        for service in newcomers.reversed() { try? remove(service) }
    }

    private func report(_ service: GATTService, _ error: NighError?) {
        for _ in 0..<(owed.removeValue(forKey: service) ?? 1) {
            events.post(.serviceAdded(service, error))
        }
    }
}
