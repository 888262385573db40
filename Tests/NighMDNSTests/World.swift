import NighCore
import NighMDNS
import TestSupport
import Testing

/// Hosts on a virtual clock. A multicast packet reaches every link that is plugged into the same
/// network, the sender's included, a millisecond later and by way of the codec.
final class World {
    private static let oneShotPort: UInt16 = 40000

    let random: Randomness
    private(set) var now = Instant(nanoseconds: 0)
    private var hosts: [Host] = []
    private var deliveries = Queue<(time: Instant, deliver: () -> Void)>()

    init(seed: Int = 1) { random = Randomness(seed: seed) }

    var milliseconds: Int { Int((now - Instant(nanoseconds: 0)).wholeMilliseconds) }

    func host(_ links: LocalLink...) -> Host {
        let host = Host(in: self)
        hosts.append(host)
        for link in links { host.plug(link) }
        return host
    }

    func run(for duration: Duration) {
        let end = now + duration
        while true {
            let awake = hosts.filter { !$0.isSilent }
            let times = awake.compactMap(\.deadline) + [deliveries.first?.time].compactMap { $0 }
            guard let next = times.min(), next <= end else { break }
            now = max(now, next)
            if let first = deliveries.first, first.time <= now {
                deliveries.pop()?.deliver()
            } else {
                for host in awake where host.deadline.map({ $0 <= now }) == true { host.wake() }
            }
        }
        now = end
    }

    fileprivate func carry(_ packet: Packet, from link: LocalLink, on network: String?) {
        let port = packet.path == .oneShot ? Self.oneShotPort : MulticastDNS.port
        let bytes = Bytes(packet.message.encoded)
        #expect(bytes.count <= 1232, "it must fit the smallest IPv6 link")
        for host in hosts {
            for (index, plug) in host.plugs where plug.network == network {
                var isOneShot = false
                if case .unicast(let target) = packet.path {
                    guard plug.link.addresses.contains(target.ip) else { continue }
                    isOneShot = target.port == Self.oneShotPort
                }
                let source = SocketAddress(link.addresses[0], port: port, link: index)
                let deliver = { [weak host] in
                    #expect(throws: Never.self) {
                        host?.hear(try Message(parsing: bytes), from: source, isOneShot: isOneShot)
                    }
                    return
                }
                deliveries.push((now + .milliseconds(1), deliver))
            }
        }
    }
}

/// A publisher and a browser, with a record of all that they did.
final class Host {
    struct Sent {
        let time: Int
        let packet: Packet

        var message: Message { packet.message }
    }

    /// Killed or cut off: it neither sends nor hears.
    var isSilent = false
    var sent: [Sent] = []
    var events: [Action] = []
    private(set) var targets: [EndpointID: [SocketAddress]] = [:]
    private(set) var wakes = 0
    private(set) var browser: Browser?
    fileprivate var plugs: [Int: (link: LocalLink, network: String)] = [:]
    private unowned let world: World
    private let publisher: Publisher

    fileprivate init(in world: World) {
        self.world = world
        publisher = Publisher(service: chat, random: world.random)
    }

    var deadline: Instant? { machines.compactMap(\.deadline).min() }
    var probes: [Sent] { sent.filter { !$0.message.authorities.isEmpty } }
    var responses: [Sent] { sent.filter(\.message.isResponse) }

    private var machines: [any Machine] { browser.map { [publisher, $0] } ?? [publisher] }

    /// The times of the multicast queries that held `question`.
    func times(of question: Question) -> [Int] {
        sent.filter { $0.packet.path == .multicast && $0.message.questions.contains(question) }
            .map(\.time)
    }

    func plug(_ link: LocalLink, into network: String = "home") {
        plugs[link.index] = (link, network)
        perform(machines.flatMap { $0.join(link, now: world.now) })
    }

    func unplug(_ index: Int) {
        plugs[index] = nil
        perform(machines.flatMap { $0.leave(link: index) })
    }

    /// Changes what a link leads to, without the host's knowing.
    func rewire(_ index: Int, to network: String) { plugs[index]?.network = network }

    func advertise(_ advertisement: Advertisement, port: UInt16 = 4000) {
        perform(publisher.publish(advertisement, port: port, now: world.now))
    }

    func withdraw() { perform(publisher.withdraw()) }

    func discover() {
        let browser = Browser(service: chat, random: world.random)
        self.browser = browser
        perform(plugs.values.flatMap { browser.join($0.link, now: world.now) })
    }

    func hear(_ message: Message, from source: SocketAddress = neighbour(), isOneShot: Bool = false)
    {
        guard !isSilent else { return }
        perform(
            machines.flatMap {
                $0.receive(message, from: source, isOneShot: isOneShot, now: world.now)
            })
    }

    fileprivate func wake() {
        wakes += 1
        perform(machines.flatMap { $0.wake(now: world.now) })
    }

    private func perform(_ actions: [Action]) {
        for action in actions {
            switch action {
            case .send(let packet):
                sent.append(Sent(time: world.milliseconds, packet: packet))
                guard let plug = plugs[packet.link] else { continue }
                world.carry(packet, from: plug.link, on: plug.network)
            case .located(let endpoint, let addresses): targets[endpoint] = addresses
            case .published, .conflict, .found, .lost, .crowded: events.append(action)
            }
        }
    }
}

extension [Int] {
    var gaps: [Int] { zip(dropFirst(), self).map(-) }
}
