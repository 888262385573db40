import NighCore
import NighMDNS
import NighWire
import TestSupport

let kitchen = Advertisement(endpoint: EndpointID("AB12".utf8)!, info: Array("kitchen".utf8))

private func address(_ host: UInt8) -> IPAddress { IPAddress(.v4, [192, 0, 2, host]) }

/// An announcement, a goodbye, a query and a probe, about each of two instances.
private func samplePackets() throws -> [[UInt8]] {
    let naming = NearbyNaming(try .share)
    return [kitchen.endpoint, EndpointID("ZZ99".utf8)!].flatMap { endpoint -> [[UInt8]] in
        let (instance, host) = (naming.instance(of: endpoint), DomainName("stranger.local"))
        let records = [
            Record(naming.type, .pointer(instance)),
            Record(instance, .service(port: 9, host: host)),
            Record(instance, .text(NearbyNaming.text(info: kitchen.info, address: address(2)))),
            Record(host, .address(address(2))),
            Record(host, .address(IPAddress(.v6, [0xfe, 0x80], ending: [2]))),
        ]
        let live = records.map { TimedRecord($0, ttl: 120, flushesCache: $0.type != .ptr) }
        return [
            Message(answering: live), Message(answering: records.map { TimedRecord($0, ttl: 0) }),
            Message(asking: [Question(naming.type, .ptr)], knowing: [live[0]]),
            Message(asking: [Question(instance, .any, prefersUnicast: true)], claiming: live),
        ].map(\.encoded)
    }
}

struct DNSTarget: Target {
    func seeds() throws -> [[UInt8]] { try samplePackets() }

    func run(_ input: [UInt8]) throws -> Bool {
        guard let message = try? Message(parsing: Bytes(input)) else { return false }
        do {
            check(try Message(parsing: Bytes(message.encoded)) == message, "a message changes")
        } catch .malformed("length"), .malformed("name compression") {
            // The writer compresses in its own way, which can pass either of the reader's limits.
        }
        return true
    }
}

/// Packets for a publisher and a browser. Neither spins, and only what was found is lost.
struct MDNSTarget: Target {
    private let service: Service

    init() throws { service = try .share }

    func seeds() throws -> [[UInt8]] {
        let packets = try samplePackets()
        return (0..<8).flatMap { [Script.seed($0, packets), Script.seed($0, [packets[$0]])] }
    }

    func run(_ input: [UInt8]) -> Bool {
        let (script, random) = (Script(input), Randomness(seed: 1))
        let publisher = Publisher(service: service, random: random)
        let machines: [any Machine] = [publisher, Browser(service: service, random: random)]
        let link = LocalLink(
            index: 2, addresses: [address(1)], subnets: [Subnet(address(0), bits: 24)])
        var now = Instant(nanoseconds: 0)
        var actions = machines.flatMap { $0.join(link, now: now) }
        actions += publisher.publish(kitchen, port: 4000, now: now)

        func wait(_ duration: Duration) {
            let end = now + duration
            for machine in machines {
                var (time, wakes) = (now, 0)
                while let deadline = machine.deadline, deadline <= end {
                    (time, wakes) = (max(time, deadline), wakes + 1)
                    check(wakes < 10_000, "a machine spins")
                    actions += machine.wake(now: time)
                }
            }
            now = end
        }

        wait(script.variant & 1 == 0 ? .milliseconds(300) : .seconds(3))
        let source = SocketAddress(address(2), port: script.variant & 2 == 0 ? 5353 : 4000, link: 2)
        for message in script.steps.compactMap({ try? Message(parsing: Bytes($0)) }) {
            actions += machines.flatMap {
                $0.receive(message, from: source, isOneShot: script.variant & 4 != 0, now: now)
            }
            wait(.milliseconds(300))
        }
        wait(.seconds(130))
        return judge(actions)
    }

    private func judge(_ actions: [Action]) -> Bool {
        var found: Set<EndpointID> = []
        for action in actions {
            switch action {
            case .send(let packet):
                check(packet.message.encoded.count <= Message.sizeLimit, "a packet is too long")
            case .found(let advertisement): found.insert(advertisement.endpoint)
            case .lost(let endpoint): check(found.contains(endpoint), "lost, but never found")
            default: break
            }
        }
        return !found.isEmpty
    }
}
