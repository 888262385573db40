import NighCore
import NighGATT
import TestSupport
import Testing

@Suite struct UpdateTests {
    private func numbered(_ number: Int) -> [UInt8] { [UInt8(number >> 8), UInt8(number & 0xff)] }

    @Test func aValueIsCutForEachCentralAndTheResultSaysSo() throws {
        let bench = Bench()
        let (narrow, wide) = (bench.subscribe(mtu: 23), bench.subscribe(mtu: 517))
        let result = try bench.update([UInt8](repeating: 1, count: 100), for: narrow, wide)
        #expect((result.recipients, result.truncated, result.shortestLength) == (2, 1, 20))
        #expect(
            try bench.update([UInt8](repeating: 1, count: 600), for: wide).shortestLength == 512)
        bench.readAll()
        #expect(bench.heard[narrow]?.map(\.count) == [20])
        #expect(bench.heard[wide]?.map(\.count) == [100, 512])
    }

    @Test(arguments: [true, false])
    func aFullQueueSaysSoOnceItHasRoomAndLosesNothing(hasSocket: Bool) throws {
        let bench = Bench()
        let central = bench.subscribe(hasSocket: hasSocket)
        var (sent, refusals) = (0, 0)
        while sent < 10_000 {
            guard let error = failure({ try bench.update(numbered(sent)) }) else {
                sent += 1
                continue
            }
            try #require(error.code == .full)
            #expect(bench.unreadOnBus <= 64)
            refusals += 1
            bench.readAll()
            try #require(bench.events.count { $0 == .ready } == refusals)
        }
        bench.readAll()
        #expect(refusals > 25)
        #expect(bench.heard[central] == (0..<10_000).map(numbered))
    }

    @Test func oneFullQueueRefusesAnUpdateForAllAndHoldsUpNoOtherCentral() throws {
        let bench = Bench()
        let (slow, quick) = (bench.subscribe(), bench.subscribe())
        while failure({ try bench.update([1], for: slow) }) == nil {}
        #expect(failure { try bench.update([2]) }?.code == .full)
        try bench.update([3], for: quick)
        bench.readSocket(of: quick)
        #expect(bench.heard[quick] == [[3]])
        bench.subscriptions.disconnected(slow.id, pairedAs: nil)
        #expect(bench.events.suffix(2) == [.unsubscribed(slow), .ready])
    }

    @Test(arguments: 0..<100)
    func socketsAndBroadcastsKeepOneOrderHoweverTheyAreRead(seed: Int) throws {
        let random = Randomness(seed: seed)
        let bench = Bench()
        let centrals = [bench.subscribe(), bench.subscribe(), bench.subscribe()]
        var expected = Dictionary(uniqueKeysWithValues: centrals.map { ($0, [[UInt8]]()) })
        for step in 0..<2000 {
            let central = centrals[random.number(in: 0...2)]
            switch random.number(in: step < 300 ? 0...5 : 2...5) {
            case 0:
                let value = step % 7 == 0 ? [] : numbered(step)
                try bench.update(value)
                for central in centrals { expected[central]?.append(value) }
            case 1:
                try bench.update(numbered(step), for: central)
                expected[central]?.append(numbered(step))
            case 2: bench.readBus()
            case 3: bench.wait(.milliseconds(5))
            default: bench.readSocket(of: central)
            }
        }
        bench.readAll()
        #expect(bench.heard == expected)
    }

    @Test func withoutSocketsAnUpdateGoesToAllSubscribersOrIsRefused() throws {
        let bench = Bench(confirmsOnSocket: false)
        let first = bench.subscribe(hasSocket: false)
        try bench.update([1], for: first)
        bench.readAll()
        let second = bench.subscribe(hasSocket: false)
        let error = failure { try bench.update([2], for: first) }
        #expect(error?.code == .unsupported && error?.message.contains("5.76") == true)
        try bench.update([3], for: first, second)
        bench.readAll()
        #expect(bench.heard == [first: [[1], [3]], second: [[3]]])
    }

    @Test func aQueuedUpdateForOneIsDroppedAloudRatherThanWidened() throws {
        let bench = Bench(.indicate)
        let first = bench.subscribe(hasSocket: false)
        for number: UInt8 in 1...3 { try bench.update([number], for: first) }
        try bench.update([4])
        bench.readAll()
        let late = bench.subscribe(hasSocket: false)
        bench.subscriptions.confirmed(by: nil)
        bench.readAll()
        #expect(bench.heard == [first: [[1], [4]], late: [[4]]])
        #expect(bench.losses == 1)
    }

    @Test func aCentralThatIsNotSubscribedIsPassedOver() throws {
        let bench = Bench()
        let stranger = Bench().subscribe()
        let central = bench.subscribe(hasSocket: false)
        #expect(try bench.update([1], for: stranger).recipients == 0)
        #expect(try bench.update([2], for: stranger, central).recipients == 1)
        bench.readAll()
        #expect(bench.heard[central] == [[2]])
    }

    @Test func anEmptyValueNeverGoesThroughASocket() throws {
        let bench = Bench()
        let first = bench.subscribe()
        try bench.update([], for: first)
        #expect(bench.unreadOnBus == 1)
        bench.subscribe()
        #expect(failure { try bench.update([], for: first) }?.code == .unsupported)
    }

    @Test(arguments: [(true, true), (true, false), (false, false)])
    func eachIndicationWaitsForTheLastOnesConfirmation(hasSocket: Bool, confirms: Bool) throws {
        let bench = Bench(.indicate, confirmsOnSocket: confirms)
        let central = bench.subscribe(hasSocket: hasSocket)
        for number in 1...3 { try bench.update(numbered(number)) }
        for number in 1...3 {
            bench.readAll()
            #expect(bench.heard[central]?.count == number)
            #expect(bench.subscriptions.isBusy(with: central.id))
            #expect(!bench.events.contains(.ready))
            bench.subscriptions.confirmed(by: confirms ? central.id : nil)
        }
        #expect(bench.events.last == .ready && !bench.subscriptions.isBusy(with: central.id))
    }

    @Test func aCentralThatLeftUnseenDelaysOnlyOneIndication() throws {
        let bench = Bench(.indicate)
        let central = bench.subscribe(hasSocket: false)
        bench.subscribe(hasSocket: false)
        for number in 1...3 { try bench.update(numbered(number)) }
        bench.subscriptions.confirmed(by: nil)
        #expect(bench.unreadOnBus == 1)
        bench.wait(.seconds(2))
        bench.subscriptions.confirmed(by: nil)
        bench.readAll()
        #expect(bench.heard[central]?.count == 3)
    }

    @Test func anUpdateDoesNotOvertakeTheAnswerToAWrite() throws {
        let bench = Bench()
        let central = bench.subscribe()
        bench.subscriptions.answeredWrite()
        try bench.update([1])
        #expect(bench.sockets[central]?.unread == [])
        bench.readBus()
        #expect(bench.sockets[central]?.unread == [[1]])
    }

    @Test func shortUpdatesAreHeldBackByTheirNumber() throws {
        let bench = Bench()
        bench.traffic = (1, 1)
        let central = bench.subscribe()
        while failure({ try bench.update([1]) }) == nil { bench.readAll() }
        #expect(bench.heard[central]?.count == 256)
        bench.traffic = (1 + 64 * 13, 1 + 64)
        bench.wait(.milliseconds(5))
        bench.readAll()
        #expect(bench.heard[central]?.count == 256 + 64)
    }

    @Test func bluetoothdIsGivenNoMoreThanTheAdapterSends() throws {
        let bench = Bench()
        bench.traffic = (.max - 100, .max - 2)
        let central = bench.subscribe(mtu: 517)
        var count: Int {
            bench.readAll()
            return bench.heard[central]?.count ?? 0
        }
        for _ in 0..<200 { try bench.update([UInt8](repeating: 0, count: 509)) }
        #expect(count == 32)
        bench.traffic = ((.max - 100) &+ 10 * 521, 7)
        bench.wait(.milliseconds(5))
        #expect(count == 42)
        bench.wait(.milliseconds(500))
        #expect(count == 74)
        bench.wait(.seconds(20))
        #expect(count == 74)
    }
}
