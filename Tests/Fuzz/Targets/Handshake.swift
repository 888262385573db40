import NighCore
import NighWire

@testable import NighProtocol

/// The peer's handshake messages. Only the recorded ones may give the recorded code.
struct Ukey2Target: Target {
    private let transcripts: [Transcript]
    private let secrets: [HandshakeSecrets]
    private let negotiation: Negotiation

    init() throws {
        transcripts = try Transcript.all().filter { $0.name == "accept" }
        secrets = try transcripts.map { try $0.secrets() }
        negotiation = try Negotiation(
            service: .share, request: Bytes(), server: kitchen, supported: [.gcm, .share])
    }

    func seeds() throws -> [[UInt8]] {
        var (client, opening) = try Ukey2.client(secrets[0], negotiation: negotiation)
        var server = Ukey2.server(secrets[1], negotiation: negotiation)
        let reply = try server.receive(opening).reply ?? Bytes()
        let finish = try client.receive(reply).reply ?? Bytes()
        return [
            Script.seed(0, recorded(0)), Script.seed(1, recorded(1)), Script.seed(2, [reply.array]),
            Script.seed(3, [opening.array, finish.array]),
            Script.seed(0, [Ukey2.alert(.badVersion, text: "no").array]),
        ]
    }

    func run(_ input: [UInt8]) throws -> Bool {
        let script = Script(input)
        let (side, terms) = (script.variant & 1, script.variant & 2 == 0 ? nil : negotiation)
        var handshake =
            transcripts[side].role == .server
            ? .server(secrets[side], negotiation: terms)
            : try Ukey2.client(secrets[side], negotiation: terms).0
        for (index, message) in script.steps.enumerated() {
            guard let step = try? handshake.receive(Bytes(message)) else { return false }
            guard let keys = step.keys else { continue }
            if keys.authentication.exposed.hex == transcripts[side].rawToken {
                check(Array(script.steps[...index]) == recorded(side), "a code is not unique")
            }
            check(terms != nil || handshake.agreement == nil, "extensions were forced on")
            return true
        }
        return false
    }

    private func recorded(_ side: Int) -> [[UInt8]] {
        transcripts[side].frames[1...3].filter { !$0.isLocal }.map(\.bytes.array)
    }
}

/// Records in either cipher. Whatever opens is what was sealed, in its order.
struct RecordsTarget: Target {
    private let keys: HandshakeKeys
    private let pool = BufferPool()
    private let frames: [Frame] = [
        .response(accepting: true), .keepAlive(ack: false, number: 1), .disconnection(safely: true),
    ]

    init() throws { keys = try Transcript.all()[0].derivedKeys() }

    func seeds() throws -> [[UInt8]] {
        try (0...1).map { variant in
            let sealer = try cipher(variant, for: .client)
            let records = try frames.map { frame in
                var record = [UInt8](repeating: 0, count: 1024)
                let count = try record.withUnsafeMutableBytes {
                    try sealer.seal(frame.encoded, into: $0)
                }
                return Array(record[..<count])
            }
            return Script.seed(variant, records)
        }
    }

    func run(_ input: [UInt8]) throws -> Bool {
        let script = Script(input)
        let opener = try cipher(script.variant, for: .server)
        var expected = frames[...]
        for record in script.steps {
            guard let plain = try? opener.open(Bytes(record)) else { return false }
            check(plain == expected.popFirst()?.encoded.bytes, "a forged record opened")
        }
        return true
    }

    private func cipher(_ variant: Int, for role: Role) throws -> any RecordCipher {
        try keys.cipher(for: role, features: variant & 1 == 0 ? [] : .gcm, pool: pool)
    }
}

/// A proof of identity and then a key. Only the real ones are believed.
struct IdentityTarget: Target {
    private let proof: IdentityFrame
    private let introduction: IdentityFrame
    private var verifier: Acquaintance

    init() throws {
        let keys = try Transcript.all()[0].derivedKeys()
        var prover = Acquaintance(role: .client, service: try .share, keys: keys)
        proof = try prover.recall(Recollection(seed: Array(0..<32)))
        introduction = prover.introduction ?? IdentityFrame()
        verifier = Acquaintance(role: .server, service: try .share, keys: keys)
        let known = RememberedPeer(
            key: introduction.key?.array ?? [], name: "ada", serviceID: "x", sinceMilliseconds: 1)
        _ = try verifier.recall(Recollection(peers: [known]))
    }

    func seeds() -> [[UInt8]] {
        [Script.seed(0, [proof, introduction].map(\.encoded.bytes.array))]
    }

    func run(_ input: [UInt8]) -> Bool {
        let frames = Script(input).steps.compactMap { try? IdentityFrame(decoding: Bytes($0)) }
        var verifier = verifier
        guard let first = frames.first, (try? verifier.take(proof: first)) != nil else {
            return false
        }
        check((verifier.judge() != nil) == (first == proof), "a proof is misjudged")
        for frame in frames.dropFirst() { try? verifier.take(introduction: frame) }
        guard let key = verifier.peerKey else { return false }
        check(key.bytes == introduction.key?.array, "a key was taken without a proof")
        return true
    }
}
