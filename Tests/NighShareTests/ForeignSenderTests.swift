import NighCore
import NighWire
import TestSupport
import Testing

@testable import NighProtocol
@testable import NighShare

/// nigh receives from a sender that is driven frame by frame.
@Suite struct ForeignSenderTests {
    let stage = Stage()
    let bob: Sharer
    let phone: Stranger

    init() throws {
        bob = try stage.add("bob")
        phone = try stage.addStranger()
    }

    @Test func framesMayComeEarlyAndUnknownOnesAreSkipped() throws {
        try phone.call()
        // A text of 2 bytes under the payload id -1, and an app of one file under the id 7.
        let introduction = "120d 20ffffffffffffffffff01 2802 2a0d 1a0107 2a05612e61706b 320103"
        phone.send(.introduction(Bytes([UInt8](hex: introduction))))
        for unknown in ["0801 1202 080c", "0801 1204 0805 3200", "0802 1202 0806"] {
            phone.send(Bytes([UInt8](hex: unknown)))
        }
        phone.send(.keyResult(.success))
        stage.network.run(for: .seconds(1))
        #expect(bob.offers.isEmpty)
        phone.send(.keyEncryption(KeyEncryption()))
        try phone.wait(for: .response(.accept))
        phone.send(.introduction(Bytes([UInt8](hex: introduction))))
        phone.sendPayload(-1, Bytes([0x68, 0xff]), type: .bytes, lastOffset: 0)
        phone.sendPayload(7, sample(3), lastOffset: 0)
        try stage.finish(bob)
        #expect(bob.offers.map { $0.offer.items.map(\.mimeType) } == [[MIMEType.androidApp, ""]])
        #expect(bob.items.compactMap(\.text) == ["h\u{fffd}"] && bob.outcomes == [.done])
        #expect(bob.pins[0].transfer.device.name.isEmpty && phone.aborted.isEmpty)
    }

    @Test func onlyWhatWasApprovedIsWritten() throws {
        try phone.offer([("a", 5), ("b", 5)], folder: "../x")
        try phone.wait(for: .response(.accept))
        phone.sendPayload(9, sample(5))
        phone.sendPayload(2, sample(5), name: "../../evil")
        phone.sendPayload(2, Bytes([9, 9, 9, 9, 9]))
        phone.sendPayload(1, sample(5))
        try stage.finish(bob)
        #expect(bob.disk.files == ["_/x/a": sample(5).array, "_/x/b": sample(5).array])
        #expect(bob.outcomes == [.done] && phone.aborted == [9, 2])
    }

    @Test(arguments: [(6, 6), (6, 5), (4, 5), (4, 4), (5, -1)])
    func anotherSizeIsAProtocolError(size: Int, claim: Int64) throws {
        try phone.offer([("a", 5)])
        try phone.wait(for: .response(.accept))
        phone.sendPayload(1, sample(size), claiming: claim)
        try stage.finish(bob)
        #expect(bob.outcomes == [.protocolError] && bob.errors == [.protocolViolation])
        #expect(bob.disk.files.isEmpty && phone.frames.last == .cancel)
    }

    @Test func nothingIsTakenBeforeTheAnswer() throws {
        bob.accepts = false
        try phone.offer([("a", 5)])
        try stage.network.run { !bob.offers.isEmpty }
        phone.sendPayload(1, sample(5))
        try stage.finish(bob)
        #expect(bob.outcomes == [.protocolError] && bob.disk.files.isEmpty)
    }

    @Test(arguments: [
        ("", ResponseStatus.unsupported), ("0a04 1801 2001 2200", .unsupported),
        ("3a00", .unsupported), ("1204 2001 2800", .unsupported),
        ("1207 2001 2880808001", .unsupported), ("2a03 1a0107", .unsupported),
        ("0a0d 1801 20ffffffffffffffffff01", .unsupported), ("0a02 2001", .reject),
        ("0a04 1801 2001 0a04 1801 2001", .reject), ("0a7f", .reject),
        ("0a0c 1801 20ffffffffffffffff7f 0a0c 1802 20ffffffffffffffff7f", .noSpace),
    ])
    func aBadOfferIsRefusedUnseen(introduction: String, status: ResponseStatus) throws {
        try phone.offer(Bytes([UInt8](hex: introduction)))
        try stage.finish(bob, within: .seconds(5))
        #expect(phone.frames.last == .response(status) && bob.offers.isEmpty)
    }

    @Test func aSenderThatStopsIsGivenUp() throws {
        try phone.call()
        try stage.finish(bob, within: .seconds(35))
        try phone.offer([("a", 5)])
        try stage.network.run(within: .seconds(130)) { bob.results.count == 2 }
        #expect(bob.outcomes == [.timedOut, .timedOut] && bob.errors == [.timedOut])
    }

    @Test func silentCallersMakeWayAndLookSuspect() throws {
        for _ in 0..<ShareLimits.callers + 8 { try phone.call() }
        try phone.offer([("a", 5)])
        try phone.wait(for: .response(.accept))
        #expect(bob.host.transfers.count == ShareLimits.callers && bob.results.count == 9)
        #expect(bob.offers[0].offer.verification.isSuspect)
    }

    @Test func anAnswerThatComesTooLateIsNoMistake() throws {
        bob.accepts = false
        try phone.offer([("a", 5)])
        try phone.wait(for: .response(.timedOut))
        let error = #expect(throws: NighError.self) {
            try bob.host.accept(bob.offers[0].id, into: bob.disk)
        }
        #expect(error?.code == .unknownID && bob.results.isEmpty)
    }

    @Test func aFileThatWasNotStoredDoesNotLookDelivered() throws {
        bob.disk.failures["a"] = NighError(.io, "cannot save it")
        try phone.offer([("a", 5), ("b", 5)])
        try phone.wait(for: .response(.accept))
        for id: Int64 in [1, 2] { phone.sendPayload(id, sample(5)) }
        try stage.finish(bob)
        #expect(phone.frames.last == .cancel && bob.outcomes == [.partlyDone])
    }

    @Test func listsThatAreNeverOfferedLockNobodyOutAndLookSuspect() throws {
        for _ in 0..<ShareLimits.callers + 8 {
            try phone.call()
            phone.send(.introduction(Bytes()))
        }
        try phone.offer([("a", 5)])
        try phone.wait(for: .response(.accept))
        #expect(bob.offers[0].offer.verification.isSuspect)
    }

    @Test func sendersAreBounded() throws {
        bob.accepts = false
        for _ in 0...ShareLimits.senders { try phone.offer([("a", 5)]) }
        try stage.finish(bob)
        #expect(bob.offers.count == ShareLimits.senders && bob.results[0].error?.code == .exhausted)
    }

    @Test func anEndlessListIsRefused() throws {
        let flooder = try stage.addStranger(extensions: true)
        var part = Introduction()
        part.hasMore = true
        try flooder.offer(part.encoded.bytes)
        for _ in 0..<ShareLimits.introductionParts {
            flooder.send(.introduction(part.encoded.bytes))
        }
        try flooder.wait(for: .response(.unsupported))
        try phone.offer(
            Bytes(Array(repeatElement([0x12, 0], count: ShareLimits.items + 9).joined())))
        try stage.network.run { bob.results.count == 2 }
        #expect(bob.results[1].message.contains("over 65536 items"))
    }

    @Test(arguments: 1...30)
    func anyOrderOfFramesEndsInOneResult(seed: Int) throws {
        let randomness = Randomness(seed: seed)
        let frames: [ShareFrame] = [
            .introduction(Bytes([UInt8](hex: "0a04 1801 2005 1204 2002 2805"))),
            .keyEncryption(KeyEncryption()), .keyResult(.unable), .response(.accept),
            .receipt(Bytes([1])),
        ]
        try phone.call()
        for _ in 0..<30 {
            let choice = randomness.number(in: 0...frames.count + 1)
            if choice < frames.count {
                let bytes = frames[choice].encoded.array
                phone.send(
                    Bytes(randomness.number(in: 0...9) == 0 ? randomness.mutating(bytes) : bytes))
            } else {
                phone.sendPayload(
                    randomness.number(in: 1...3), sample(5),
                    type: choice == frames.count ? .file : .bytes)
            }
            stage.network.run(for: .milliseconds(randomness.number(in: 0...5)))
        }
        stage.network.run(for: .seconds(200))
        #expect(bob.results.count == 1 && bob.host.transfers.isEmpty && bob.disk.openCount == 0)
        #expect(bob.disk.files.count <= 1 && bob.offers.count <= 1)
    }
}
