import Glibc
import NighCore
import NighLAN
import NighSystem
import Testing

/// A driver with a loop of its own, confined to loopback, and all that it reported.
final class Station: MediumObserver {
    let loop: EventLoop
    let driver: LANDriver
    private(set) var ports: [UInt16] = []
    private(set) var found: [(advertisement: Advertisement, route: any Route)] = []
    private(set) var lost: [EndpointID] = []
    private(set) var links: [any Link] = []
    private(set) var failures: [NighError] = []
    private(set) var conflicts = 0

    init(_ service: Service, port: UInt16 = 0) throws {
        loop = try EventLoop()
        driver = LANDriver(
            service: service, port: port, interfaces: try InterfaceFilter(patterns: ["lo"]),
            loop: loop, log: .silent)
        driver.observer = self
    }

    func stop() {
        loop.sync {
            driver.stopAdvertising()
            driver.stopDiscovery()
        }
        loop.stop()
    }

    /// The first value of `probe`, which runs under the loop's lock.
    func wait<Value>(
        sourceLocation: SourceLocation = #_sourceLocation, for probe: () -> Value?
    ) throws -> Value {
        let end = loop.scheduler.now + .seconds(30)
        var value = loop.sync(probe)
        while value == nil, loop.scheduler.now < end {
            usleep(1000)
            value = loop.sync(probe)
        }
        return try #require(value, sourceLocation: sourceLocation)
    }

    /// Returns the port, once published.
    @discardableResult
    func advertise(_ advertisement: Advertisement) throws -> UInt16 {
        let before = try loop.sync {
            try driver.startAdvertising(advertisement)
            return ports.count
        }
        return try wait { ports.dropFirst(before).first }
    }

    func dial(_ route: any Route) throws -> Result<any Link, Disconnection> {
        var outcome: Result<any Link, Disconnection>?
        let dial = loop.sync { route.dial { outcome = $0 } }
        return try withExtendedLifetime(dial) { try wait { outcome } }
    }

    func dial(_ address: String) throws -> Result<any Link, Disconnection> {
        try dial(#require(try loop.sync { try driver.route(to: address) }))
    }

    func medium(_: Medium, isAdvertisingOn port: UInt16?) { ports.append(port ?? 0) }
    func mediumNeedsNewEndpointID(_: Medium) { conflicts += 1 }
    func medium(_: Medium, heard _: EndpointID, signalStrength _: Int) {}
    func medium(_: Medium, lost endpoint: EndpointID) { lost.append(endpoint) }
    func medium(_: Medium, accepted link: any Link) { links.append(link) }
    func medium(_: Medium, failed error: NighError) { failures.append(error) }

    func medium(_: Medium, found advertisement: Advertisement, route: any Route) {
        found.append((advertisement, route))
    }
}

/// Two stations of a service that no other test uses.
func withStations(_ body: (Station, Station) throws -> Void) throws {
    let service = Service(id: "test", hash: Randomness().bytes(32), strategy: .cluster)
    let (first, second) = try (Station(service), Station(service))
    defer { for station in [first, second] { station.stop() } }
    try body(first, second)
}

func advertisement(_ endpoint: String, _ info: String = "kitchen") throws -> Advertisement {
    Advertisement(endpoint: try #require(EndpointID(endpoint.utf8)), info: Array(info.utf8))
}

extension Result {
    var failure: Failure? { if case .failure(let failure) = self { failure } else { nil } }
}
