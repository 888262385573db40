import NighCore
import NighRadio
import NighWire
import TestSupport
import Testing

struct SocketTests {
    enum Carrier: CaseIterable { case l2cap, weave }

    private let hash = ServiceHash(sharing)
    private let introduction = "000000 080112070a03fc9f5e1002"

    private func pair(_ carrier: Carrier, size: Int) -> (any SocketSession, any SocketSession) {
        switch carrier {
        case .l2cap:
            (
                L2CAPSession(.client, service: hash, sendMTU: size),
                L2CAPSession(.server(advertisement: [1]), service: hash, sendMTU: size)
            )
        case .weave:
            (
                WeaveSession(isClient: true, service: hash, valueLimit: size),
                WeaveSession(isClient: false, service: hash, valueLimit: 512)
            )
        }
    }

    private func exchange(_ first: any SocketSession, _ second: any SocketSession) throws {
        while true {
            let (there, back) = (first.nextDatagram(), second.nextDatagram())
            if there == nil, back == nil { return }
            if let there { try second.receive(Bytes(there)) }
            if let back { try first.receive(Bytes(back)) }
        }
    }

    private func openWeaveServer() throws -> WeaveSession {
        let server = WeaveSession(isClient: false, service: hash, valueLimit: 20)
        try server.receive(hex: "80 0001 0001 0000")
        #expect(server.datagrams == bytes("81 0001 0014") && !server.isOpen)
        try server.receive(hex: "1c" + introduction)
        #expect(server.isOpen)
        return server
    }

    @Test func aWeaveClientWritesTheWorkedExample() throws {
        let client = WeaveSession(isClient: true, service: hash, valueLimit: 182)
        #expect(client.datagrams == bytes("80 0001 0001 00b6"))
        try client.receive(hex: "81 0001 0014")
        let frame = framed(Array(1...38))
        client.write(frame)
        let message = hash.bytes + frame
        #expect(
            client.datagrams == bytes("1c" + introduction) + [
                [0x28] + message[..<19], [0x30] + message[19..<38], [0x44] + message[38...],
            ])
        client.close()
        #expect(client.datagrams == bytes("d2"))
    }

    @Test func aWeaveServerTakesALengthAndItsFrameAsTwoMessages() throws {
        let server = try openWeaveServer()
        for hex in ["28 fc", "34 9f5e 00000002", "4c fc9f5e aabb"] { try server.receive(hex: hex) }
        #expect(server.read() == framed([0xaa, 0xbb]))
        #expect(server.datagrams.isEmpty)
        try server.receive(hex: "5c 000000 0802 1a05 0a03fc9f5e")
        #expect(server.hasEnded)
    }

    @Test func dataInAWeaveConfirmationIsAMessage() throws {
        let client = WeaveSession(isClient: true, service: hash, valueLimit: 20)
        try client.receive(hex: "81 0001 0014 fc9f5e 01")
        #expect(client.read() == [1])
    }

    @Test(arguments: [
        "", "3c fc9f5e 01", "24 fc9f5e 01", "2c fc9f", "2c aaaaaa 01", "a1 0001 0014", "a7",
        "2c 000000 0a", "2c 000000 080112070a03fc9f5e1001", "2c 000000 080112070a03aaaaaa1002",
    ])
    func aBadWeavePacketEndsTheSession(hex: String) throws {
        let server = try openWeaveServer()
        #expect(throws: WireError.self) { try server.receive(hex: hex) }
        server.close()
        #expect(server.datagrams == bytes("92"))
    }

    @Test(arguments: ["80 0002 0003 0000", "80 0001 0001 0013", "80 0001 0001", "0c fc9f5e 01"])
    func aBadWeaveRequestIsRefused(hex: String) {
        let server = WeaveSession(isClient: false, service: hash, valueLimit: 100)
        #expect(throws: WireError.self) { try server.receive(hex: hex) }
    }

    @Test(arguments: ["81 0002 0014", "81 0001 0001", "81 0001 0065", "80 0001 0001 0000"])
    func aBadWeaveConfirmationIsRefused(hex: String) {
        let client = WeaveSession(isClient: true, service: hash, valueLimit: 100)
        #expect(throws: WireError.self) { try client.receive(hex: hex) }
    }

    @Test func l2capFollowsTheWorkedExample() throws {
        let (client, server) = pair(.l2cap, size: 672)
        let opening = "0000000e" + introduction + "0000000a fc9f5e 00000003 aabbcc"
        #expect(client.datagrams == bytes("00000001 03"))
        try server.receive(hex: "00000001 03")
        #expect(server.datagrams == bytes("00000001 17"))
        try client.receive(hex: "00000001 17")
        client.write(framed([0xaa, 0xbb, 0xcc]))
        #expect(client.datagrams == bytes(opening))
        try server.receive(hex: opening)
        #expect(server.isOpen && server.read() == framed([0xaa, 0xbb, 0xcc]))
        #expect(server.datagrams == bytes("0000000e 000000 0803 2207 0a03fc9f5e 100a"))
    }

    @Test func l2capServesTheAdvertisement() throws {
        let server = L2CAPSession(.server(advertisement: [7, 8]), service: hash, sendMTU: 672)
        try server.receive(hex: "00000006 01 0003 aaaaaa 00000006 01 0003 fc9f5e")
        #expect(server.datagrams == bytes("00000001 16 00000005 15 0002 0708"))
        for (answer, expected) in [("00000005 15 0002 0708", [7, 8]), ("00000001 15", nil)]
            as [(String, [UInt8]?)]
        {
            let reader = L2CAPSession(.reader, service: hash, sendMTU: 672)
            #expect(reader.datagrams == bytes("00000006 01 0003 fc9f5e"))
            try reader.receive(hex: answer)
            #expect(reader.hasEnded && reader.advertisement == expected)
            #expect(reader.datagrams == bytes("00000001 02"))
        }
    }

    @Test(arguments: [
        "00000000", "00010000", "00000001 17", "00000001 63", "00000003 01 0003",
        "00000001 03 ffffffff", "00000001 03 00000004 fc9f5e 01",
        "00000001 03 00001000" + String(repeating: "00", count: 600),
        String(repeating: "00000001 02", count: 17),
    ])
    func aBadL2CAPRecordEndsTheSession(hex: String) {
        let (_, server) = pair(.l2cap, size: 672)
        #expect(throws: WireError.self) { try server.receive(hex: hex) }
    }

    @Test(arguments: Carrier.allCases, 0..<10)
    func framesCrossWhateverTheSizesAndPauses(carrier: Carrier, seed: Int) throws {
        let random = Randomness(seed: seed)
        let (client, server) = pair(carrier, size: random.number(in: 20...600))
        try exchange(client, server)
        let ends = [client, server]
        let streams = ends.map { _ in
            (0..<60).flatMap { framed(Array(repeating: $0, count: random.number(in: 0...3000))) }
        }
        var written = [0, 0]
        var received: [[UInt8]] = [[], []]
        for _ in 0..<20000 where received.map(\.count) != streams.reversed().map(\.count) {
            let side = random.number(in: 0...1)
            let offered = streams[side].dropFirst(written[side]).prefix(random.number(in: 1...4000))
            written[side] += ends[side].write(offered)
            if random.number(in: 0...30) == 0 {
                received[side] += ends[side].read(atMost: random.number(in: 1...40000))
            }
            try exchange(client, server)
            #expect(ends[side].socket.unreadCount < Receipts.window + 2 * 3007)
        }
        #expect(received == streams.reversed())
    }

    @Test(arguments: Carrier.allCases)
    func aReaderThatPausesStopsTheWriter(carrier: Carrier) throws {
        let (client, server) = pair(carrier, size: 200)
        let frame = framed(Array(repeating: 1, count: 996))
        func fill() throws {
            for _ in 0..<200 {
                client.write(frame)
                try exchange(client, server)
            }
        }
        try exchange(client, server)
        client.write(frame)
        try exchange(client, server)
        #expect(server.read() == frame)
        for _ in 0..<3 {
            try fill()
            #expect(!client.socket.canWrite)
            #expect(abs(server.read().count - Receipts.window) < 2000)
        }
    }

    @Test func aPeerInTheMiddleOfALongMessageKeepsBeingSentTo() throws {
        let (client, server) = pair(.l2cap, size: 1000)
        let frame = framed(Array(repeating: 1, count: 996))
        try exchange(client, server)
        server.write(frame)
        try exchange(client, server)
        _ = client.read()
        client.write(framed(Array(repeating: 2, count: 300_000)))
        for _ in 0..<250 {
            try server.receive(Bytes(try #require(client.nextDatagram())))
            server.write(frame)
            for datagram in server.datagrams { try client.receive(Bytes(datagram)) }
            #expect(client.read() == frame)
        }
    }

    @Test(arguments: [(5, 2048...2048), (50, 9000...11000), (1000, 32512...32512)])
    func framesTakeAFifthOfASecond(kilobytesASecond: Int, sizes: ClosedRange<Int>) throws {
        let (client, server) = pair(.l2cap, size: 1000)
        try exchange(client, server)
        var now = Instant(nanoseconds: 0)
        for _ in 0..<500 {
            client.write(framed(Array(repeating: 1, count: client.chunkSize)))
            let datagram = try #require(client.nextDatagram())
            now = now + .milliseconds(datagram.count) / kilobytesASecond
            try server.receive(Bytes(datagram))
            _ = server.read()
            for receipt in server.datagrams { try client.receive(Bytes(receipt)) }
            client.socket.measureSpeed(now: now)
        }
        #expect(sizes.contains(client.chunkSize))
    }

    @Test func aPeerThatNeverAcknowledgesIsNotWaitedFor() throws {
        let server = try openWeaveServer()
        for _ in 0..<100 {
            #expect(server.write(framed(Array(repeating: 1, count: 996))) == 1000)
            #expect(server.datagrams.count == 53)
        }
    }

    @Test(arguments: Carrier.allCases)
    func mutatedTrafficNeverTraps(carrier: Carrier) {
        var refusals = 0
        for seed in 0..<500 {
            let random = Randomness(seed: seed)
            let (client, server) = pair(carrier, size: 24)
            do {
                for turn in 0..<12 {
                    let (sender, receiver) = turn % 2 == 0 ? (client, server) : (server, client)
                    sender.write(framed(random.bytes(random.number(in: 0...30))))
                    for datagram in sender.datagrams {
                        let isHit = random.number(in: 0...9) == 0
                        try receiver.receive(Bytes(isHit ? random.mutating(datagram) : datagram))
                    }
                    _ = receiver.read()
                }
            } catch {
                refusals += 1
            }
        }
        #expect(refusals > 100)
    }
}
