import NighCore
import Testing

@testable import NighSession

@Suite struct SendingTests {
    let room = Room()
    let (ada, bob, cy): (Guest, Guest, Guest)
    let toBob: PeerID

    init() throws {
        let guests = try room.group("ada", "bob", "cy")
        (ada, bob, cy) = (guests[0], guests[1], guests[2])
        toBob = try #require(ada.peer(bob))
        room.network.run(for: .seconds(2))
    }

    @Test func messagesReachTheChosenPeersWhole() throws {
        let longest = sample(SessionLimits.message).array
        try ada.send("", to: [toBob, toBob])
        try ada.send(longest, to: [toBob])
        try ada.send("all")
        try room.network.run { bob.messages.count == 3 && cy.messages.count == 1 }
        #expect(
            bob.messages.map(\.data) == [[], longest, Array("all".utf8)] && cy.texts == ["all"])
        #expect(errorCode { try ada.send(longest + [0]) } == .tooLarge)
        #expect(errorCode { try ada.send("x", to: [toBob, PeerID(rawValue: 7)]) } == .notConnected)
        room.network.run(for: .seconds(1))
        #expect(bob.messages.count == 3 && ada.sent.isEmpty)
    }

    @Test func aStalledPeerMakesASendFailForAllUntilItIsReady() throws {
        bob.sink.isBehind = true
        bob.node.hostCaughtUp()
        let filler = sample(100_000).array
        var count = 0
        while errorCode({ try ada.send([UInt8(count)] + filler) }) == nil {
            count += 1
            room.network.run(for: .milliseconds(20))
        }
        #expect(errorCode { try ada.send("x") } == .full && (40...50).contains(count))
        room.network.run(for: .seconds(60))
        #expect(cy.messages.count == count && ada.departures.isEmpty && bob.departures.isEmpty)
        bob.sink.isBehind = false
        bob.node.hostCaughtUp()
        try room.network.run { bob.messages.count == count }
        #expect(bob.messages.map { Int($0.data[0]) } == Array(0..<count))
        #expect(
            ada.events.contains {
                if case .ready(let peer) = $0 { peer.id == toBob } else { false }
            })
    }

    @Test func unreliableMessagesDoNotWaitForTheLink() throws {
        room.network.bytesPerSecond = 2000
        try ada.sendResource(sample(100_000))
        room.network.run(for: .seconds(1))
        try ada.send("slow", to: [toBob])
        try ada.send("quick", to: [toBob], mode: .unreliable)
        try ada.send("", to: [toBob], mode: .unreliable)
        room.network.run(for: .milliseconds(3))
        #expect(
            Set(bob.texts) == ["quick", ""] && bob.messages.allSatisfy { $0.mode == .unreliable })
    }

    @Test func aDatagramIsSealedAndCountsOnce() throws {
        let text = Array("a secret of some length".utf8)
        room.datagramLossPercent = 100
        try ada.send(text, to: [toBob], mode: .unreliable)
        let datagram = try #require(room.datagrams.last).bytes.array
        #expect(datagram.count == text.count + 34)
        #expect(!datagram.indices.contains { datagram[$0...].starts(with: text.prefix(6)) })
        func deliver(_ bytes: [UInt8], to guest: Guest) {
            guest.place.onDatagram?(Bytes(bytes), ada.place.address)
            room.network.run(for: .milliseconds(1))
        }
        for index in datagram.indices {
            var forged = datagram
            forged[index] ^= 0x40
            deliver(forged, to: bob)
            deliver(Array(datagram[..<index]), to: bob)
        }
        for guest in [ada, cy] { deliver(datagram, to: guest) }
        #expect([ada, bob, cy].allSatisfy { $0.messages.isEmpty })
        for _ in 0..<3 { deliver(datagram, to: bob) }
        #expect(bob.messages.map(\.data) == [text])

        try room.link(ada, bob).cut()
        try room.network.run { bob.connectedCount == 3 }
        deliver(datagram, to: bob)
        #expect(bob.messages.count == 1)
    }

    @Test func theReplayWindowAgreesWithAPerfectMemory() {
        var (window, seen, highest) = (ReplayWindow(), Set<UInt64>(), UInt64(5000))
        _ = window.admits(highest)
        seen.insert(highest)
        let randomness = room.network.randomness
        for _ in 0..<5000 {
            let leap: UInt64 = randomness.number(in: 0...99) == 0 ? 3000 : 40
            let counter = randomness.number(in: highest - 1200...highest + leap)
            highest = max(highest, counter)
            let isFresh = highest - counter < ReplayWindow.width && seen.insert(counter).inserted
            let isAdmitted = window.admits(counter)
            #expect(isAdmitted == isFresh)
        }
        let answers = [UInt64.max, .max, .max - 1, 0].map { window.admits($0) }
        #expect(answers == [true, false, true, false])
    }

    @Test func theLinkStandsInWhileDatagramsDoNotPass() throws {
        func chatter(seconds: Int) throws -> Int {
            let before = bob.messages.count
            for _ in 0..<10 * seconds {
                try ada.send("tick", to: [toBob], mode: .unreliable)
                room.network.run(for: .milliseconds(100))
            }
            return bob.messages.count - before
        }
        bob.place.takesDatagrams = false
        #expect(try chatter(seconds: 3) < 30 && !ada.group.usesDatagrams(with: toBob))
        #expect(try chatter(seconds: 3) == 30)
        bob.place.takesDatagrams = true
        #expect(try chatter(seconds: 2) == 20 && ada.group.usesDatagrams(with: toBob))
        room.datagramLossPercent = 5
        #expect(
            try (540..<600).contains(chatter(seconds: 60)) && ada.group.usesDatagrams(with: toBob))
        #expect(bob.messages.allSatisfy { $0.mode == .unreliable })
    }

    @Test func aLongUnreliableMessageTakesTheLink() throws {
        room.datagramLossPercent = 100
        for count in SessionLimits.datagram...SessionLimits.datagram + 1 {
            try ada.send(sample(count).array, to: [toBob], mode: .unreliable)
        }
        room.network.run(for: .seconds(1))
        #expect(bob.messages.map(\.data.count) == [SessionLimits.datagram + 1])
    }

    @Test func anIdleSessionSendsNoDatagrams() {
        let before = room.datagrams.count
        room.network.run(for: .seconds(60))
        #expect(room.datagrams.count == before && before > 0)
    }

    @Test func aResourceHasAStartProgressAndAnEndOnBothSides() throws {
        cy.takesOffers = false
        let content = sample(1 << 20)
        try ada.sendResource(content, named: "photo é.jpg")
        try room.network.run { cy.offers.count == 1 }
        try cy.group.cancel(cy.offers[0].id, for: nil)
        try room.network.run { ada.sent.count == 2 && bob.received.count == 1 }
        #expect(bob.offers.map(\.name) == ["photo é.jpg"] && bob.offers[0].size == 1 << 20)
        #expect(bob.sinks[0].content == content.array && bob.received[0].error == nil)
        #expect(
            Set(ada.sent.map(\.error?.code)) == [.canceled, nil]
                && cy.received.map(\.error?.code) == [.canceled])
        for guest in [ada, bob] {
            #expect(guest.events.contains { if case .progress = $0 { true } else { false } })
        }
    }

    @Test(arguments: [512 << 10, 512 << 10 + 1, 6 << 20])
    func anUnansweredResourceHoldsUpNoMessage(size: Int) throws {
        bob.takesOffers = false
        try ada.sendResource(sample(size))
        room.network.run(for: .seconds(30))
        try ada.send("meanwhile")
        try room.network.run(within: .seconds(1)) { bob.texts == ["meanwhile"] }
        let sink = MemorySink(on: room.network.scheduler)
        try bob.group.accept(bob.offers[0].id) { _, _ in sink }
        try room.network.run { !bob.received.isEmpty }
        #expect(bob.received[0].error == nil && sink.content.count == size)
    }

    @Test func aStreamIsOfferedByNameBeforeItsFirstByte() throws {
        let (name, source) = (
            String(repeating: "n", count: SessionLimits.streamName), MemorySource()
        )
        let id = try ada.group.sendStream(named: name, to: nil) { source }
        try room.network.run { bob.offers.count == 1 && cy.offers.count == 1 }
        #expect(bob.offers[0].name == name && bob.offers[0].kind == .stream)
        try ada.group.cancel(id, for: ada.peer(cy))
        source.feed(sample(100_000))
        source.supply(.end)
        try room.network.run { ada.sent.count == 2 && bob.received.count == 1 }
        #expect(bob.sinks[0].content == sample(100_000).array && bob.received[0].done == 100_000)
        #expect(
            ada.sent.map(\.done) == [0, 100_000] && cy.received.map(\.error?.code) == [.canceled])
        #expect(
            errorCode { try ada.group.sendStream(named: name + "n", to: nil) { source } }
                == .tooLarge)
        #expect(
            errorCode { try ada.group.sendStream(named: "", to: nil) { source } }
                == .invalidArgument)
    }

    @Test func aLostLinkFailsItsResourceOnce() throws {
        room.network.bytesPerSecond = 100_000
        try ada.sendResource(sample(300_000))
        try room.network.run { bob.offers.count == 1 }
        try room.link(ada, bob).cut()
        room.network.run(for: .seconds(10))
        #expect(ada.sent.map(\.error?.code) == [.notConnected, nil])
        #expect(bob.received.map(\.error?.code) == [.notConnected] && ada.sees(bob))
    }
}
