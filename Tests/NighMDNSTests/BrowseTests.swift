import NighCore
import NighMDNS
import Testing

/// A browser among advertisers that are nigh too.
struct BrowseTests {
    private let world = World()
    private let advertiser: Host
    private let watcher: Host
    private let found = Action.found(advertisement("AB12"))
    private let lost = Action.lost(endpoint("AB12"))

    init() {
        advertiser = world.host(link(host: 1, withIPv6: true))
        watcher = world.host(link(host: 2, withIPv6: true))
        advertiser.advertise(advertisement("AB12"))
        world.run(for: .seconds(1))
        watcher.discover()
        world.run(for: .milliseconds(2))
    }

    /// The advertiser announced under a second ago, so it may not multicast yet.
    @Test func theFirstResultTakesOneRoundTrip() {
        #expect(watcher.events == [found])
        #expect(
            watcher.targets[endpoint("AB12")]
                == [ipv4(192, 0, 2, 1), linkLocal(1)].map { SocketAddress($0, port: 4000, link: 2) }
        )
    }

    @Test func aOneShotAnswerOutlastsItsTenSeconds() {
        advertiser.isSilent = true
        world.run(for: .seconds(60))
        #expect(watcher.events == [found])
    }

    @Test func queriesBackOffToAnHourAndThePeerStays() {
        world.run(for: .seconds(12000))
        let doublings = (0...11).map { 1000 << $0 }
        #expect(watcher.times(of: browse).gaps == doublings + [3_600_000, 3_600_000])
        #expect(watcher.sent.count == 1 + watcher.times(of: browse).count)
        #expect(watcher.events == [found])
    }

    @Test func aGoodbyeLosesThePeerAfterASecond() {
        advertiser.withdraw()
        world.run(for: .milliseconds(1000))
        #expect(watcher.events == [found])
        world.run(for: .milliseconds(1))
        #expect(watcher.events == [found, lost])
    }

    @Test func aSilentPeerIsLostWithinTwoMinutes() {
        world.run(for: .seconds(100))
        advertiser.isSilent = true
        world.run(for: .seconds(120))
        #expect(watcher.events == [found, lost])
    }

    @Test func newInfoAndANewPortAreFollowed() {
        advertiser.advertise(advertisement("AB12", "hall"), port: 4001)
        world.run(for: .seconds(5))
        #expect(watcher.events == [found, .found(advertisement("AB12", "hall"))])
        #expect(watcher.targets[endpoint("AB12")]?.map(\.port) == [4001, 4001])
    }

    @Test func aNewAddressReplacesTheOld() {
        world.run(for: .seconds(10))
        advertiser.plug(link(host: 7))
        world.run(for: .seconds(3))
        #expect(watcher.events == [found])
        #expect(watcher.targets[endpoint("AB12")]?.map(\.ip) == [ipv4(192, 0, 2, 7)])
    }

    @Test(arguments: [false, true])
    func reconfirmingLosesOnlyADeadPeer(isDead: Bool) {
        world.run(for: .seconds(5))
        advertiser.isSilent = isDead
        watcher.browser?.reconfirm(endpoint("AB12"), now: world.now)
        world.run(for: .seconds(10))
        #expect(watcher.events == (isDead ? [found, lost] : [found]))
        let queries = watcher.times(of: Question(instance("AB12"), .srv))
        #expect(queries.gaps == (isDead ? [1000, 2000, 4000] : []))
    }

    @Test(arguments: [false, true])
    func aNamesakeDisplacesOnlyADeadPeer(isDead: Bool) {
        advertiser.isSilent = isDead
        world.host(link(host: 3)).advertise(advertisement("CD34"))
        world.run(for: .seconds(12))
        #expect(watcher.events == [found, .found(advertisement("CD34"))] + (isDead ? [lost] : []))
    }

    @Test func movingToAnotherNetworkLosesThePeersOfTheOld() {
        watcher.plug(link(host: 2), into: "office")
        world.run(for: .seconds(10))
        #expect(watcher.events == [found, lost])
    }

    @Test func aPeerOnTwoLinksIsFoundOnceAndLostWithTheLast() {
        let loopback = LocalLink(
            index: 9, addresses: [.loopback(.v4)], subnets: [Subnet(ipv4(127), bits: 8)])
        for host in [advertiser, watcher] { host.plug(loopback, into: "loopback") }
        world.run(for: .seconds(2))
        #expect(watcher.targets[endpoint("AB12")]?.map(\.link) == [9, 2, 2])
        watcher.unplug(9)
        #expect(watcher.events == [found] && watcher.targets[endpoint("AB12")]?.count == 2)
        watcher.unplug(2)
        #expect(watcher.events == [found, lost] && watcher.deadline == nil)
    }
}
