import NighCore
import NighGATT
import Testing

@Suite struct SubscriptionTests {
    private let bench = Bench()

    private func settle() {
        bench.wait(.seconds(1))
        bench.readAll()
    }

    @Test func aLoneSubscriberLeavesWithItsSocket() {
        let central = bench.subscribe()
        bench.closeSocket(of: central)
        #expect(bench.events == [.subscribed(central), .unsubscribed(central)])
    }

    @Test func oneOfTwoLeavesWhenNoDisconnectionExplainsItsClosedSocket() {
        let (first, second) = (bench.subscribe(), bench.subscribe())
        bench.closeSocket(of: first)
        settle()
        #expect(bench.events.last == .unsubscribed(first))
        #expect(bench.subscriptions.centrals == [second])
    }

    @Test(arguments: [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]])
    func theOldestStaysSubscribedWhenAnothersDisconnectionTakesItsSocket(order: [Int]) throws {
        let (oldest, leaver) = (bench.subscribe(), bench.subscribe())
        let news = [
            { bench.closeSocket(of: oldest) }, { bench.closeSocket(of: leaver) },
            { bench.subscriptions.disconnected(leaver.id, pairedAs: nil) },
        ]
        for index in order { news[index]() }
        settle()
        #expect(bench.events.dropFirst(2) == [.unsubscribed(leaver)])
        try bench.update([1], for: oldest)
        bench.readAll()
        #expect(bench.heard[oldest] == [[1]])

        let newcomer = bench.subscribe()
        #expect(failure { try bench.update([2], for: oldest) }?.code == .unsupported)
        try bench.update([3], for: newcomer)
        bench.readAll()
        #expect(bench.heard[oldest] == [[1]] && bench.heard[newcomer] == [[3]])
    }

    @Test func updatesLostWithTheSocketAreReportedAndReachNobodyElse() throws {
        let (oldest, other, leaver) = (bench.subscribe(), bench.subscribe(), bench.subscribe())
        for _ in 0..<20 { try bench.update([1], for: oldest) }
        bench.subscriptions.disconnected(leaver.id, pairedAs: nil)
        bench.closeSocket(of: oldest)
        settle()
        #expect(bench.losses > 0 && bench.heard[other] == [])
    }

    @Test func aPairedCentralIsSubscribedAgainOnItsReturn() {
        let central = bench.subscribe()
        bench.closeSocket(of: central, isPaired: true)
        bench.subscriptions.disconnected(central.id, pairedAs: "phone")
        #expect(bench.events.last == .unsubscribed(central))
        bench.subscriptions.returned("phone", as: central)
        #expect(bench.events.last == .subscribed(central))
    }

    @Test func aPairedCentralThatUnsubscribedIsNotSubscribedOnItsReturn() {
        let central = bench.subscribe()
        bench.closeSocket(of: central, isPaired: true)
        settle()
        bench.subscriptions.disconnected(central.id, pairedAs: "phone")
        bench.subscriptions.returned("phone", as: central)
        #expect(bench.subscriptions.centrals == [])
    }

    @Test func nobodyLeftSparesACentralThatIsStillSubscribing() {
        bench.subscribe(hasSocket: false)
        let newcomer = Bench().subscribe()
        bench.subscriptions.subscribed(newcomer, socket: nil)
        bench.subscriptions.stopped()
        #expect(bench.subscriptions.started())
        #expect(bench.subscriptions.centrals == [newcomer])
    }

    @Test func closingEndsEverySubscription() {
        let (first, second) = (bench.subscribe(), bench.subscribe(hasSocket: false))
        bench.subscriptions.close()
        #expect(bench.events.suffix(2) == [.unsubscribed(first), .unsubscribed(second)])
        #expect(bench.sockets[first]?.isClosed == true)
    }
}
