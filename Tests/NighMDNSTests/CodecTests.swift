import NighCore
import NighMDNS
import NighWire
import TestSupport
import Testing

struct CodecTests {
    /// Laid out from RFC 1035, with the compression of an SRV target that other responders use.
    private static let announcement = [UInt8](
        hex: """
            0000 8400 0000 0001 0000 0004
            025f78 045f746370 056c6f63616c 00  000c 0001 00001194 0005 024162 c00c
            c025 0021 8001 00000078 000a 0000 0000 0fa0 0168 c014
            c025 0010 8001 00001194 0006 046e3d5951 00
            c03c 0001 8001 00000078 0004 c0000207
            00 0029 05a0 00000000 0000
            """)

    private func parse(_ bytes: [UInt8]) throws(WireError) -> Message {
        try Message(parsing: Bytes(bytes))
    }

    @Test func readsCompressedRecordsAndSkipsOtherClasses() throws {
        let (name, host) = (DomainName("Ab._x._tcp.local"), DomainName("h.local"))
        let expected = Message(
            answering: [
                TimedRecord(Record(DomainName("_x._tcp.local"), .pointer(name)), ttl: 4500)
            ],
            adding: [
                (Record(name, .service(port: 4000, host: host)), 120),
                (Record(name, .text([Array("n=YQ".utf8), []])), 4500),
                (Record(host, .address(ipv4(192, 0, 2, 7))), 120),
            ].map { TimedRecord($0, ttl: $1, flushesCache: true) })
        #expect(try parse(Self.announcement) == expected)
        #expect(try parse(expected.encoded) == expected)
    }

    @Test func writesCompressedQueries() {
        var query = Message(asking: [
            Question(DomainName("a.local"), .ptr, prefersUnicast: true),
            Question(DomainName("b.local"), .any),
        ])
        (query.id, query.isTruncated) = (7, true)
        let hex = "0007 0200 0002 0000 0000 0000 0161 056c6f63616c 00 000c 8001 0162 c00e 00ff 0001"
        #expect(query.encoded == [UInt8](hex: hex))
    }

    @Test func namesIgnoreCaseButKeepIt() throws {
        let names = [DomainName("aB.local"), DomainName("Ab.LOCAL")]
        #expect(Set(names).count == 1)
        #expect(DomainName("[.local") != DomainName("{.local"))
        let read = try parse(Message(asking: names.map { Question($0, .a) }).encoded)
        #expect(read.questions.map(\.name.labels) == names.map(\.labels))
    }

    @Test func everyTruncationIsAnError() {
        for length in Self.announcement.indices {
            #expect(throws: WireError.self) { try parse(Array(Self.announcement.prefix(length))) }
        }
    }

    @Test(arguments: [
        ("0000 0000 0001 0000 0000 0000 c00c 0001 0001", "name compression"),
        ("0000 0000 0001 0000 0000 0000 0161 c00c 0001 0001", "name compression"),
        ("0000 0000 0001 0000 0000 0000 4061 00 0001 0001", "name"),
        ("0000 2800 0000 0000 0000 0000", "opcode or result"),
        ("0000 8403 0000 0000 0000 0000", "opcode or result"),
        ("0000 8400 0000 0001 0000 0000 00 0001 0001 00000078 0005 c000020700", "record length"),
    ])
    func malformedPacketsAreErrors(hex: String, part: String) {
        #expect(throws: WireError.malformed(part)) { try parse([UInt8](hex: hex)) }
    }

    @Test func lengthsAreBounded() throws {
        func query(lastLabel: Int) -> [UInt8] {
            let labels = [63, 63, 63, lastLabel].map { [UInt8](repeating: 0x61, count: $0) }
            return Message(asking: [Question(DomainName(labels: labels), .a)]).encoded
        }
        #expect(try parse(query(lastLabel: 61)).questions.count == 1)
        #expect(throws: WireError.malformed("name")) { try parse(query(lastLabel: 62)) }
        #expect(throws: WireError.malformed("length")) {
            try parse([UInt8](repeating: 0, count: Message.sizeLimit + 1))
        }
    }

    /// Whatever still parses must survive a round trip, and both machines.
    @Test(arguments: 1...4)
    func mutationsNeverTrap(seed: Int) throws {
        let world = World(seed: seed)
        let host = world.host(link(host: 1, withIPv6: true))
        host.advertise(advertisement("AB12"))
        host.discover()
        world.run(for: .seconds(2))
        let samples =
            [Self.announcement, Stranger().announcement().encoded]
            + host.sent.map(\.message.encoded)
        var parsed = 0
        for round in 0..<600 {
            let mutant = world.random.mutating(samples[round % samples.count])
            guard let message = try? parse(mutant) else { continue }
            parsed += 1
            #expect(try parse(message.encoded) == message)
            host.hear(message)
            world.run(for: .milliseconds(10))
            if host.events.last == .conflict {
                host.events = []
                host.advertise(advertisement("AB12"))
            }
        }
        #expect((60..<540).contains(parsed))
    }
}
