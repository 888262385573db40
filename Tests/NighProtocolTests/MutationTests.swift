import NighCore
import NighWire
import TestSupport
import Testing

@testable import NighProtocol

/// Each parser gets every truncation and seeded mutations of what Google's engine really sent.
@Suite struct MutationTests {
    let randomness = Randomness(seed: 11)

    private func damaged(_ bytes: Bytes, mutations: Int) -> [Bytes] {
        (0..<bytes.count).map(bytes.taking)
            + (0..<mutations).map { _ in Bytes(randomness.mutating(bytes.array)) }.filter {
                $0 != bytes
            }
    }

    @Test func noDamagedHandshakeYieldsTheRecordedCode() throws {
        for transcript in try Transcript.all() where transcript.name == "accept" {
            let secrets = try transcript.secrets()
            let messages = transcript.frames[1...3].filter { !$0.isLocal }.map(\.bytes)
            func token(after messages: [Bytes]) throws -> String? {
                var handshake =
                    transcript.role == .server
                    ? .server(secrets, negotiation: nil)
                    : try Ukey2.client(secrets, negotiation: nil).0
                return try messages.map { try handshake.receive($0) }.last?.keys?.authentication
                    .exposed.hex
            }
            #expect(try token(after: messages) == transcript.rawToken)
            for index in messages.indices {
                for replacement in damaged(messages[index], mutations: 300) {
                    var changed = messages
                    changed[index] = replacement
                    #expect((try? token(after: changed)) != transcript.rawToken)
                }
            }
        }
    }

    @Test func noDamagedRecordOpensToOtherContent() throws {
        let transcript = try Transcript.all()[0]
        let record = try #require(transcript.frames.first { !$0.isLocal && $0.plain != nil })
        let keys = try transcript.derivedKeys()
        for replacement in damaged(record.bytes, mutations: 500) {
            let cipher = try SecureMessageCipher(
                keys: keys, role: transcript.role, pool: BufferPool())
            #expect([nil, record.content].contains(try? cipher.open(replacement)))
        }
    }

    @Test func aReplayedOrSkippedRecordIsRefused() throws {
        let transcript = try Transcript.all()[0]
        let records = transcript.frames.filter { !$0.isLocal && $0.plain != nil }.map(\.bytes)
        for order in [[0, 0], [1]] {
            let cipher = try SecureMessageCipher(
                keys: transcript.derivedKeys(), role: transcript.role, pool: BufferPool())
            #expect(throws: ProtocolError("a record from the peer is replayed or out of order")) {
                for index in order { _ = try cipher.open(records[index]) }
            }
        }
    }

    @Test(arguments: 1...4) func damagedPayloadFramesLeaveEveryOfferWithOneResult(seed: Int) throws
    {
        let network = Simulation(seed: seed)
        let (_, bob) = try network.connectedPair()
        let connection = try #require(bob.node.connections.values.first)
        let frames = try Transcript.all().filter {
            $0.name.contains("cancels") || $0.name == "payloads"
        }
        .flatMap { $0.frames.dropFirst(6).dropLast() }.map(\.content.array)
        for frame in Array(repeating: frames, count: 10).joined() {
            let bytes =
                network.randomness.number(in: 0...1) == 0
                ? frame : network.randomness.mutating(frame)
            try? connection.receive(Bytes(bytes), wasSealed: true)
            network.scheduler.runTasks()
        }
        bob.node.disconnectAll()
        try network.run { bob.disconnections.count == 1 }
        #expect(bob.offers.count > 50 && Set(bob.received.map(\.id)) == Set(bob.offers.map(\.id)))
        #expect(bob.received.count == bob.offers.count)
    }
}
