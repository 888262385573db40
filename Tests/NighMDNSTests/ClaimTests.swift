import NighCore
import NighMDNS
import Testing

/// Probing, announcing, conflicts and goodbyes.
struct ClaimTests {
    private let rival = response([Stranger(id: "AB12").service])

    @Test func probesThriceThenAnnouncesAndRests() throws {
        let world = World()
        let host = world.host(link(host: 1))
        host.advertise(advertisement("AB12"))
        world.run(for: .milliseconds(749))
        #expect(host.events.isEmpty && host.responses.isEmpty)
        world.run(for: .seconds(130))

        #expect(host.events == [.published])
        #expect(host.probes.count == 3)
        #expect(host.sent.map(\.time).gaps == [250, 250, 250, 1000, 2000, 60000, 60000])
        #expect(host.wakes <= host.sent.count)
        let probe = try #require(host.probes.first).message
        #expect(probe.questions.allSatisfy { $0.type == .any && !$0.prefersUnicast })
        #expect(probe.authorities.types == [.srv, .txt, .a])
        let announcement = try #require(host.responses.first).message
        #expect(announcement.answers.types == [.ptr, .srv, .txt, .a])
        #expect(announcement.answers.map(\.flushesCache) == [false, true, true, true])
    }

    @Test func withNoLinkItIsPublishedAtOnceAndProbesLater() {
        let world = World()
        let host = world.host()
        host.advertise(advertisement("AB12"))
        #expect(host.events == [.published] && host.deadline == nil)
        host.plug(link(host: 1))
        world.run(for: .seconds(1))
        #expect(host.events == [.published] && host.responses.count == 1)
    }

    @Test func aLatecomerLosesWithoutAGoodbye() {
        let world = World()
        let (first, second) = (world.host(link(host: 1)), world.host(link(host: 2)))
        first.advertise(advertisement("AB12"))
        world.run(for: .seconds(5))
        second.advertise(advertisement("AB12"))
        world.run(for: .seconds(5))
        #expect(first.events == [.published] && first.probes.count == 3)
        #expect(second.events == [.conflict] && second.responses.isEmpty && second.deadline == nil)
    }

    @Test(arguments: 1...20)
    func theLaterDataWinsSimultaneousProbes(seed: Int) {
        let world = World(seed: seed)
        let (first, second) = (world.host(link(host: 1)), world.host(link(host: 2)))
        first.advertise(advertisement("AB12", "b"))
        second.advertise(advertisement("AB12", "a"))
        world.run(for: .seconds(5))
        #expect(first.events == [.published] && second.events == [.conflict])
    }

    @Test(arguments: 1...10)
    func joiningTwoNetworksLeavesOneOwner(seed: Int) {
        let world = World(seed: seed)
        let hosts = [world.host(link(host: 1)), world.host(link(host: 2))]
        hosts[1].rewire(2, to: "elsewhere")
        for host in hosts { host.advertise(advertisement("AB12")) }
        world.run(for: .seconds(10))
        hosts[1].rewire(2, to: "home")
        world.run(for: .seconds(70))
        #expect(hosts.count { $0.events == [.published] } == 1)
        #expect(hosts.count { $0.events == [.published, .conflict] } == 1)
    }

    @Test func aStaleRivalOnlyCostsAnotherProbe() {
        let world = World()
        let host = world.host(link(host: 1))
        host.advertise(advertisement("AB12"))
        world.run(for: .seconds(5))
        host.hear(rival, from: neighbour(port: 1234))
        #expect(host.probes.count == 3)
        host.hear(rival)
        world.run(for: .seconds(5))
        #expect(host.events == [.published] && host.probes.count == 6)
    }

    @Test func fifteenConflictsSlowTheProbing() {
        let world = World()
        let host = world.host(link(host: 1))
        for count in 1...20 {
            host.advertise(advertisement("AB12"))
            while host.probes.count < count { world.run(for: .milliseconds(10)) }
            host.hear(rival)
        }
        let gaps = host.probes.map(\.time).gaps
        #expect(host.events.count { $0 == .conflict } == 20)
        #expect(gaps.prefix(14).allSatisfy { $0 < 300 })
        #expect(gaps.dropFirst(14).allSatisfy { $0 >= 5000 })
    }

    @Test(arguments: 1...10)
    func twoLinksIntoOneNetworkAreNoConflict(seed: Int) {
        let world = World(seed: seed)
        let host = world.host(link(2, host: 1))
        let watcher = world.host(link(host: 9))
        watcher.discover()
        host.advertise(advertisement("AB12"))
        world.run(for: world.random.number(in: 0...1) == 0 ? .zero : .seconds(5))
        host.plug(link(3, host: 2))
        world.run(for: .seconds(5))
        host.advertise(advertisement("AB12", "hall"))
        world.run(for: .seconds(300))

        #expect(host.events == [.published, .published] && host.probes.count == 6)
        #expect(watcher.events == ["kitchen", "hall"].map { .found(advertisement("AB12", $0)) })
    }

    @Test func eachLinkGetsOnlyItsOwnAddresses() {
        let world = World()
        let links = [
            link(2, host: 1, withIPv6: true), LocalLink(index: 3, addresses: [ipv4(10, 8)]),
        ]
        let host = world.host(links[0])
        host.plug(links[1], into: "vpn")
        host.advertise(advertisement("AB12"))
        world.run(for: .seconds(1))
        for link in links {
            let data = host.responses.filter { $0.packet.link == link.index }
                .flatMap(\.message.answers).map(\.record.data)
            let text = NearbyNaming.text(info: Array("kitchen".utf8), address: link.addresses[0])
            #expect(Array(data.dropFirst(2)) == [.text(text)] + link.addresses.map { .address($0) })
        }
    }

    @Test func aVanishedAddressGetsAGoodbye() throws {
        let world = World()
        let host = world.host(link(host: 1, withIPv6: true))
        host.advertise(advertisement("AB12"))
        world.run(for: .seconds(5))
        host.sent = []
        host.plug(link(host: 1))
        world.run(for: .seconds(1))
        let goodbyes = try #require(host.responses.first).message.answers.filter { $0.ttl == 0 }
        #expect(goodbyes.map(\.record.data) == [.address(linkLocal(1))])
    }

    @Test func onlyWhatWasAnnouncedGetsAGoodbye() throws {
        let world = World()
        let host = world.host(link(host: 1))
        host.advertise(advertisement("AB12"))
        world.run(for: .milliseconds(500))
        host.advertise(advertisement("CD34"))
        #expect(host.responses.isEmpty)
        world.run(for: .seconds(1))
        let announced = try #require(host.responses.last).message.answers
        host.withdraw()
        #expect(host.sent.last?.message.answers == announced.map { TimedRecord($0.record, ttl: 0) })
        #expect(host.deadline == nil)
    }

    @Test func aForgedGoodbyeIsUndoneInTime() {
        let world = World()
        let (host, watcher) = (world.host(link(host: 1)), world.host(link(host: 2)))
        host.advertise(advertisement("AB12"))
        watcher.discover()
        world.run(for: .seconds(20))
        for each in [host, watcher] { each.hear(response([Stranger(id: "AB12").pointer], ttl: 0)) }
        world.run(for: .seconds(5))
        #expect(watcher.events == [.found(advertisement("AB12"))])
    }
}
