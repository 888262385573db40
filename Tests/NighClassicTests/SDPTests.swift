import NighClassic
import NighCore
import NighWire
import TestSupport
import Testing

@Suite struct SDPTests {
    private let uuid = Array(UInt8(0)..<16)
    /// One record: L2CAP, and RFCOMM on channel 22.
    private let records: [UInt8] = [
        0x35, 0x14, 0x36, 0, 0x11, 0x09, 0, 4, 0x35, 0x0c, 0x35, 3, 0x19, 1, 0, 0x35, 5, 0x19, 0, 3,
        0x08, 22,
    ]

    private func response(_ round: UInt8, _ part: some Collection<UInt8>, state: [UInt8] = [])
        -> [UInt8]
    {
        let body = [0, UInt8(part.count)] + part + [UInt8(state.count)] + state
        return [7, 0, round, 0, UInt8(body.count)] + body
    }

    @Test func anAnswerInPartsIsJoined() throws {
        var search = SDPSearch(uuid: uuid)
        #expect(search.request.hex == "060001001b35111c\(uuid.hex)ffff350309000400")
        #expect(try search.receive(response(1, records[..<9], state: [0xab, 0xcd])) == .more)
        #expect(search.request.hex == "060002001d35111c\(uuid.hex)ffff350309000402abcd")
        #expect(try search.receive(response(2, records[9...])) == .done(channels: [22]))
    }

    @Test(arguments: [0, 31] as [UInt8])
    func aChannelOutOfRangeIsNoChannel(channel: UInt8) throws {
        var search = SDPSearch(uuid: uuid)
        #expect(
            try search.receive(response(1, records.dropLast() + [channel])) == .done(channels: []))
    }

    @Test func endlessAndBottomlessAnswersAreRefused() {
        #expect(throws: WireError.malformed("length")) {
            var search = SDPSearch(uuid: uuid)
            for round in UInt8(1)...255 { _ = try search.receive(response(round, [], state: [1])) }
        }
        #expect(throws: WireError.malformed("nesting")) {
            var search = SDPSearch(uuid: uuid)
            let deep = (0..<100).reduce([UInt8]()) { inner, _ in [0x35, UInt8(inner.count)] + inner
            }
            _ = try search.receive(response(1, deep))
        }
    }

    @Test func damagedAnswersGiveAnErrorOrValidChannels() {
        let (whole, random) = (response(1, records), Randomness(seed: 1))
        for count in whole.indices {
            var search = SDPSearch(uuid: uuid)
            #expect(throws: WireError.self) { try search.receive(Array(whole[..<count])) }
        }
        for _ in 0..<2000 {
            var search = SDPSearch(uuid: uuid)
            if case .done(let channels) = try? search.receive(random.mutating(whole)) {
                #expect(channels.allSatisfy { $0 >= 1 && $0 <= 30 })
            }
        }
    }
}
