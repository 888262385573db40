import NighCore
import NighMDNS
import NighSystem

/// The LAN medium: mDNS to meet, and TCP to talk. It opens nothing until it is started.
package final class LANDriver: MediumDriver {
    /// An alarm this late means that the process was frozen, or that the machine slept.
    private static let sleepThreshold = Duration.seconds(5)

    package let medium = Medium.lan
    package weak var observer: (any MediumObserver)?

    private let service: Service
    let filter: InterfaceFilter
    let loop: EventLoop
    private let log: Log
    private let random = Randomness()
    let doorway: Doorway
    private let publisher: Publisher
    private var advertising: Advertising?
    private var browser: Browser?
    private var routes: [EndpointID: DiscoveredRoute] = [:]
    var following: Following?
    /// Open while it advertises, discovers or follows.
    private(set) var network: Network?
    private var reportedProblem: NighError?
    private var deadline: Instant?
    private lazy var alarm = Alarm(on: loop.scheduler) { [weak self] in self?.wake() }

    /// One call of `startAdvertising`. Its identity tells whether a queued report is still true.
    private final class Advertising {
        let advertisement: Advertisement
        let port: UInt16

        init(_ advertisement: Advertisement, port: UInt16) {
            self.advertisement = advertisement
            self.port = port
        }
    }

    /// With port 0, the system chooses one and only on-link peers may connect.
    package init(
        service: Service, port: UInt16, interfaces: InterfaceFilter, loop: EventLoop, log: Log
    ) {
        self.service = service
        self.loop = loop
        self.log = log
        filter = interfaces
        doorway = Doorway(port: port, filter: interfaces, loop: loop, log: log)
        publisher = Publisher(service: service, random: random)
        doorway.onLink = { [weak self] link in
            guard let observer = self?.observer else { return link.close() }
            observer.medium(.lan, accepted: link)
        }
        doorway.onFailure = { [weak self] in self?.report($0) }
    }

    private var now: Instant { loop.scheduler.now }
    private var machines: [any Machine] { browser.map { [publisher, $0] } ?? [publisher] }

    package func startAdvertising(_ advertisement: Advertisement) throws(NighError) {
        defer { closeNetworkIfIdle() }
        let port = try doorway.open(on: openNetwork().monitor)
        publish(Advertising(advertisement, port: port))
        reportNewProblem()
    }

    package func stopAdvertising() {
        advertising = nil
        perform(publisher.withdraw())
        closeDoorwayIfIdle()
        closeNetworkIfIdle()
    }

    package func startDiscovery() throws(NighError) {
        guard browser == nil else { return }
        defer { closeNetworkIfIdle() }
        let network = try openNetwork()
        if let problem = network.problem, problem.code == .addressInUse, !network.hasIPv4 {
            throw problem
        }
        let browser = Browser(service: service, random: random)
        self.browser = browser
        perform(network.links.flatMap { browser.join($0, now: now) })
        reportNewProblem()
    }

    package func stopDiscovery() {
        browser = nil
        routes = [:]
        setAlarm()
        closeNetworkIfIdle()
    }

    package func route(to address: String) throws(NighError) -> (any Route)? {
        AddressRoute(target: try SocketAddress(parsing: address), filter: filter, loop: loop)
    }

    func openNetwork() throws(NighError) -> Network {
        if let network {
            network.update()
            return network
        }
        let network = try Network(filter: filter, loop: loop, log: log)
        self.network = network
        network.delegate = self
        perform(network.links.flatMap { publisher.join($0, now: now) })
        return network
    }

    func closeDoorwayIfIdle() {
        if advertising == nil, following?.isHosting != true { doorway.close() }
    }

    func closeNetworkIfIdle() {
        guard advertising == nil, browser == nil, following == nil, let network = network.take()
        else { return }
        perform(network.links.flatMap { publisher.leave(link: $0.index) })
        network.close()
        reportedProblem = nil
    }

    private func publish(_ advertising: Advertising) {
        self.advertising = advertising
        perform(publisher.publish(advertising.advertisement, port: advertising.port, now: now))
    }

    /// After a pause, timers and packets come before the news of what changed meanwhile, and
    /// would be answered with addresses that are gone.
    private func catchUp() {
        network?.monitor.catchUp()
        guard let deadline, let network, now - deadline > Self.sleepThreshold else { return }
        log(.info, "woke from a pause; announcing and asking again")
        network.update(interrupted: Set(network.links.map(\.index)))
    }

    private func wake() {
        catchUp()
        perform(machines.flatMap { $0.wake(now: now) })
    }

    private func setAlarm() {
        deadline = machines.compactMap(\.deadline).min()
        alarm.set(deadline)
    }

    private func perform(_ actions: [Action]) {
        for action in actions {
            switch action {
            case .send(let packet):
                network?.send(packet)
            case .published:
                tell(during: \.advertising) { $0.medium(.lan, isAdvertisingOn: $1.port) }
            case .conflict:
                log(.warning, "another device advertises the same endpoint ID; taking a new one")
                tell(during: \.advertising) { observer, _ in observer.mediumNeedsNewEndpointID(.lan)
                }
            case .located(let endpoint, let targets):
                route(to: endpoint).targets = targets
            case .found(let advertisement):
                let route = route(to: advertisement.endpoint)
                tell(during: \.browser) { observer, _ in
                    observer.medium(.lan, found: advertisement, route: route)
                }
            case .lost(let endpoint):
                routes[endpoint] = nil
                tell(during: \.browser) { observer, _ in observer.medium(.lan, lost: endpoint) }
            case .crowded(let link):
                let message =
                    "over \(Browser.endpointsPerLink) devices advertise this service on "
                    + "\(interfaceName(link).quoted), so some are not listed; connect to those by "
                    + "address"
                report(NighError(.exhausted, message))
            }
        }
        setAlarm()
    }

    private func route(to endpoint: EndpointID) -> DiscoveredRoute {
        if let route = routes[endpoint] { return route }
        let route = DiscoveredRoute(loop: loop) { [weak self] in
            guard let self else { return }
            browser?.reconfirm(endpoint, now: now)
            setAlarm()
        }
        routes[endpoint] = route
        return route
    }

    private func reportNewProblem() {
        // An upgrade needs no mDNS.
        let problem = advertising == nil && browser == nil ? nil : network?.problem
        if let problem, problem != reportedProblem { report(problem) }
        reportedProblem = problem
    }

    private func report(_ error: NighError) {
        tell(during: \.network) { observer, _ in observer.medium(.lan, failed: error) }
    }

    /// Calls the observer once the current call has unwound, unless `activity` has ended by then.
    func tell<Activity: AnyObject>(
        during activity: @escaping (LANDriver) -> Activity?,
        _ call: @escaping (any MediumObserver, Activity) -> Void
    ) {
        guard let current = activity(self) else { return }
        loop.scheduler.soon { [self] in
            if activity(self) === current, let observer { call(observer, current) }
        }
    }
}

extension LANDriver: NetworkDelegate {
    func network(joined: [LocalLink], left: [Int]) {
        for machine in machines {
            perform(joined.flatMap { machine.join($0, now: now) } + left.flatMap(machine.leave))
        }
        reportNewProblem()
        reportNewAddresses()
        guard let advertising, let network else { return }
        do {
            let port = try doorway.open(on: network.monitor)
            if port != advertising.port {
                publish(Advertising(advertising.advertisement, port: port))
            }
        } catch {
            report(error)
        }
    }

    func network(received message: Message, from source: SocketAddress, isOneShot: Bool) {
        catchUp()
        perform(
            machines.flatMap { $0.receive(message, from: source, isOneShot: isOneShot, now: now) })
    }
}
