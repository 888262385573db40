import NighCore
import Testing

@testable import NighShare

/// Two copies of nigh, with and without the extensions.
@Suite struct TransferTests {
    @Test(arguments: [true, false], 1...3)
    func aBatchArrives(extensions: Bool, seed: Int) throws {
        let stage = Stage(seed: seed)
        let (alice, bob) = try stage.pair(extensions: extensions)
        let goods = try Goods().text("https://example.org/").file("a.jpg", 100_000, in: "trip/1")
            .file("empty", 0).file("b", 1)
        try alice.send(goods.entries, to: bob)
        try stage.finish(alice, bob, within: .seconds(1))

        #expect(alice.pins[0].pin.verification.code == bob.pins[0].pin.verification.code)
        #expect(bob.pins[0].transfer.device.name == "alice" && !bob.pins[0].pin.needsAnswer)
        #expect(bob.offers[0].offer.items[0].mimeType == "image/jpeg")
        #expect(bob.disk.files["trip/1/a.jpg"] == sample(100_000).array)
        #expect(bob.disk.files["empty"] == (extensions ? [] : nil))
        #expect(bob.items.compactMap(\.text) == ["https://example.org/"])
        #expect(bob.outcomes == [.done] && bob.disk.closeCount == 1)
        #expect(alice.outcomes == [extensions ? .done : .partlyDone])
        #expect(alice.errors == [nil, nil, extensions ? nil : .unsupported, nil])
        #expect(alice.results[0].isConfirmed == extensions)
        #expect(alice.items.allSatisfy { $0.isConfirmed == extensions })
        for side in [alice, bob] {
            let last = try #require(side.progress.last)
            #expect(last.done == 100_021 && last.total == 100_021)
            #expect(last.itemsDone == last.itemCount && side.results[0].bytesDone == 100_021)
        }
    }

    @Test(arguments: [true, false])
    func nothingLeavesBeforeThePINIsConfirmed(extensions: Bool) throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair(extensions: extensions)
        (alice.confirms, bob.accepts) = (false, false)
        let id = try alice.send(oneFile(), to: bob)
        stage.network.run(for: .seconds(100))
        #expect(bob.pins.count == 1 && bob.offers.isEmpty && bob.mediums.isEmpty)
        try alice.host.confirm(id)
        #expect(throws: NighError.self) { try alice.host.confirm(id) }
        stage.network.run(for: .seconds(100))
        #expect(bob.disk.files.isEmpty && bob.results.isEmpty)
        try bob.host.accept(bob.offers[0].id, into: bob.disk)
        try stage.finish(alice, bob)
        #expect(alice.outcomes + bob.outcomes == [.done, .done])
        #expect(throws: NighError.self) { try alice.host.cancel(id) }
    }

    @Test(arguments: [true, false])
    func anOfferThatGoesFirstHoldsItsContents(isConfirmed: Bool) throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        alice.confirms = false
        let id = try alice.send(Goods().file("a", 9).text("hi").entries, to: bob, offerFirst: true)
        stage.network.run(for: .seconds(50))
        #expect(bob.offers.map { $0.offer.items.map(\.name) } == [["a", "Text"]])
        #expect(bob.items.isEmpty && bob.disk.openCount == 0)
        if isConfirmed {
            try alice.host.confirm(id)
        } else {
            try alice.host.decline(id, reason: .declined)
        }
        try stage.finish(alice, bob)
        #expect(
            alice.outcomes + bob.outcomes
                == (isConfirmed ? [.done, .done] : [.declined, .canceledByPeer]))
    }

    @Test func aDeclinedPINEndsBothSides() throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        alice.confirms = false
        let id = try alice.send(oneFile(), to: bob)
        try stage.network.run { !bob.pins.isEmpty }
        try alice.host.decline(id, reason: .declined)
        try stage.finish(alice, bob)
        #expect(alice.outcomes + bob.outcomes == [.declined, .rejected] && bob.offers.isEmpty)
    }

    @Test(
        arguments: zip(
            DeclineReason.allCases, [ShareResult.Outcome.rejected, .noSpace, .unsupported]))
    func aRefusalCarriesItsReason(reason: DeclineReason, outcome: ShareResult.Outcome) throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        bob.accepts = false
        try alice.send(oneFile(), to: bob)
        try stage.network.run { !bob.offers.isEmpty }
        try bob.host.decline(bob.offers[0].id, reason: reason)
        try stage.finish(alice, bob, within: .seconds(1))
        #expect(alice.outcomes == [outcome] && alice.items.isEmpty)
        #expect(bob.outcomes == [reason == .declined ? .declined : outcome])
    }

    @Test(arguments: [true, false])
    func anUnansweredQuestionTimesOut(isPIN: Bool) throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        (alice.confirms, bob.accepts) = (!isPIN, false)
        try alice.send(oneFile(), to: bob)
        try stage.finish(alice, bob, within: .seconds(125))
        #expect(alice.outcomes == [.timedOut] && stage.network.now.nanoseconds >= 120_000_000_000)
    }

    @Test func spaceThatIsPromisedIsNotOfferedTwice() throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        stage.network.bytesPerSecond = 100_000
        bob.disk.freeBytes = 150_000
        for name in ["a", "b"] { try alice.send(Goods().file(name, 100_000).entries, to: bob) }
        try stage.network.run { alice.results.count + bob.results.count == 4 }
        #expect(alice.outcomes == [.noSpace, .done] && bob.outcomes == [.noSpace, .done])
    }

    @Test(arguments: [true, false])
    func aFullDiskEndsBothSidesPromptly(extensions: Bool) throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair(extensions: extensions)
        stage.network.bytesPerSecond = 1_000_000
        bob.disk.failures["b"] = NighError(.noSpace, "the disk is full")
        try alice.send(Goods().file("a", 9).file("b", 9).file("c", 4 << 20).entries, to: bob)
        try stage.finish(alice, bob, within: .seconds(2))
        #expect(bob.outcomes == [.noSpace] && bob.results[0].message == "the disk is full")
        #expect(alice.outcomes == [extensions ? .noSpace : .canceledByPeer])
        if extensions { #expect(alice.errors == [nil, .noSpace, .noSpace]) }
    }

    @Test func anItemThatFailsOnEitherSideFailsAlone() throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        bob.disk.failures["c"] = NighError(.io, "cannot save it")
        let goods = Goods().file("a", 9).file("b", 9, failing: NighError(.io, "it is gone"))
            .file("c", 9).file("..", 9).file("d", 9)
        try alice.send(goods.entries, to: bob)
        try stage.finish(alice, bob, within: .seconds(1))
        #expect(alice.errors == [nil, .io, .peerFailed, .invalidArgument, nil])
        #expect(bob.errors == [nil, .peerFailed, .io, nil])
        #expect(alice.outcomes + bob.outcomes == [.partlyDone, .partlyDone])
    }

    @Test func aReceiverThatDiesAtTheEndConfirmsNothing() throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        bob.disk.delay = .seconds(5)
        try alice.send(oneFile(), to: bob)
        try stage.network.run { alice.progress.last?.itemsDone == 1 && bob.disk.openCount == 1 }
        bob.node.terminate()
        try stage.finish(alice)
        #expect(alice.outcomes == [.lost] && alice.errors == [.notConnected])
        #expect(!alice.results[0].isConfirmed && alice.results[0].bytesDone == 1000)
    }

    @Test func aListLongerThanAMessageGoesInParts() throws {
        let stage = Stage()
        let (alice, bob) = try stage.pair()
        let carol = try stage.add("carol", extensions: false)
        let folder = Array(repeating: String(repeating: "x", count: 249), count: 8)
        let entries = (0..<530).flatMap {
            Goods().file("\($0)", 1, in: folder.joined(separator: "/")).entries
        }
        try alice.send(entries, to: bob)
        try stage.finish(alice, bob)
        #expect(bob.disk.files.count == 530 && alice.outcomes == [.done])
        try alice.send(entries, to: carol)
        try stage.network.run { alice.results.count == 2 }
        #expect(alice.results[1].error?.code == .tooLarge && carol.offers.isEmpty)
    }

    @Test(arguments: [(true, 200_000, true), (false, 1_000_000, true), (false, 20_000, false)])
    func theReceiverOffersTheLANOnlyAfterAccepting(extensions: Bool, size: Int, moves: Bool) throws
    {
        let stage = Stage()
        let alice = try stage.add("alice", extensions: extensions, mediums: [.lan, .ble])
        let bob = try stage.add("bob", mediums: [.lan, .ble])
        (bob.accepts, alice.device[.lan].isUp) = (false, false)
        try alice.host.startDiscovery()
        try stage.network.run { !alice.listed.isEmpty }
        _ = try alice.host.send(oneFile(size), to: alice.listed[0].id, offerFirst: false)
        try stage.network.run { !bob.offers.isEmpty }
        stage.network.raiseLAN()
        stage.network.run(for: .seconds(20))
        #expect(bob.mediums == [.ble] && !bob.device[.lan].isHosting)
        try bob.host.accept(bob.offers[0].id, into: bob.disk)
        try stage.finish(alice, bob)
        #expect(alice.mediums == (moves ? [.ble, .lan] : [.ble]) && alice.outcomes == [.done])
        #expect(bob.disk.files["a.txt"] == sample(size).array)
    }
}
