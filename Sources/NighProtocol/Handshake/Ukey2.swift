import NighCore
import NighCrypto
import NighWire

/// One side's random choices for a handshake.
struct HandshakeSecrets {
    let key: P256PrivateKey
    let random: [UInt8]

    static func fresh() throws(CryptoError) -> HandshakeSecrets {
        HandshakeSecrets(key: try P256PrivateKey(), random: try secureRandomBytes(32))
    }
}

/// The UKEY2 key exchange.
///
///     client: start, send ClientInit -> awaitingServerInit -> send ClientFinished, done
///     server: awaitingClientInit -> send ServerInit -> awaitingClientFinished -> done
struct Ukey2 {
    /// What to send, and the keys once there are any.
    struct Step {
        var reply: Bytes?
        var keys: HandshakeKeys?
    }

    private enum State {
        case awaitingServerInit(clientInit: Bytes, clientFinished: Bytes)
        case awaitingClientInit
        case awaitingClientFinished(commitment: Bytes, transcript: [UInt8])
    }

    private static let version: Int32 = 1
    private static let p256WithSHA512: Int32 = 100
    private static let nextProtocol = Array("AES_256_CBC-HMAC_SHA256".utf8)

    private let secrets: HandshakeSecrets
    /// Nil with extensions off.
    private let negotiation: Negotiation?
    private var state: State
    /// Nil unless both sides speak the extensions.
    private(set) var agreement: Agreement?

    /// Whether the client can already work out the code, though it has not committed to it.
    var hasRevealedCode: Bool {
        if case .awaitingClientFinished = state { true } else { false }
    }

    static func server(_ secrets: HandshakeSecrets, negotiation: Negotiation?) -> Ukey2 {
        Ukey2(secrets: secrets, negotiation: negotiation, state: .awaitingClientInit)
    }

    static func client(_ secrets: HandshakeSecrets, negotiation: Negotiation?) throws(ProtocolError)
        -> (Ukey2, first: Bytes)
    {
        var finished = Ukey2ClientFinished()
        finished.publicKey = GenericPublicKey(secrets.key.publicKey)
        let clientFinished = wrap(.clientFinished, finished)

        var commitment = Ukey2Commitment()
        commitment.cipher = p256WithSHA512
        commitment.hash = Bytes(try withCrypto { try Digest.sha512(clientFinished.array) })
        var opening = Ukey2ClientInit()
        opening.version = version
        opening.random = Bytes(secrets.random)
        opening.commitments = [commitment]
        opening.nextProtocol = Bytes(nextProtocol)
        opening.offer = negotiation?.offer
        let clientInit = wrap(.clientInit, opening)

        let state = State.awaitingServerInit(clientInit: clientInit, clientFinished: clientFinished)
        return (Ukey2(secrets: secrets, negotiation: negotiation, state: state), clientInit)
    }

    static func alert(_ kind: Ukey2Alert.Kind, text: String) -> Bytes {
        var alert = Ukey2Alert()
        alert.type = kind
        alert.text = Bytes(Array(text.utf8))
        return wrap(.alert, alert)
    }

    mutating func receive(_ frame: Bytes) throws(ProtocolError) -> Step {
        switch state {
        case .awaitingClientInit:
            let opening: Ukey2ClientInit = try Self.unwrap(.clientInit, from: frame)
            let commitment = try Self.commitment(of: opening)
            var reply = Ukey2ServerInit()
            reply.version = Self.version
            reply.random = Bytes(secrets.random)
            reply.cipher = Self.p256WithSHA512
            reply.publicKey = GenericPublicKey(secrets.key.publicKey)
            if let negotiation, let offer = opening.offer {
                (reply.answer, agreement) = try negotiation.answer(offer)
            }
            let serverInit = Self.wrap(.serverInit, reply)
            state = .awaitingClientFinished(
                commitment: commitment, transcript: frame.array + serverInit.array)
            return Step(reply: serverInit)

        case .awaitingServerInit(let clientInit, let clientFinished):
            let reply: Ukey2ServerInit = try Self.unwrap(.serverInit, from: frame)
            try Self.check(version: reply.version, random: reply.random)
            guard reply.cipher == Self.p256WithSHA512 else {
                throw ProtocolError(
                    "the peer chose a cipher that was not offered", alert: .badCipher)
            }
            if let answer = reply.answer {
                guard let negotiation else {
                    throw ProtocolError(
                        "the peer answered an offer that was not made", alert: .badMessageData)
                }
                agreement = try negotiation.accept(answer)
            }
            let keys = try agree(with: reply.publicKey, over: clientInit.array + frame.array)
            return Step(reply: clientFinished, keys: keys)

        case .awaitingClientFinished(let commitment, let transcript):
            do throws(ProtocolError) {
                let finished: Ukey2ClientFinished = try Self.unwrap(.clientFinished, from: frame)
                guard try withCrypto({ try Digest.sha512(frame.array) }) == commitment.array else {
                    throw ProtocolError("the peer's key is not the one that it committed to")
                }
                return Step(keys: try agree(with: finished.publicKey, over: transcript))
            } catch {
                // The last message draws no alert: the client no longer listens for one.
                throw ProtocolError(error.message)
            }
        }
    }

    private func agree(with key: GenericPublicKey?, over transcript: [UInt8]) throws(ProtocolError)
        -> HandshakeKeys
    {
        guard let point = key?.point, let shared = try? secrets.key.agree(with: point) else {
            throw ProtocolError("the peer's key is not a point on P-256", alert: .badPublicKey)
        }
        return try withCrypto { try HandshakeKeys(shared: shared, transcript: transcript) }
    }

    private static func commitment(of opening: Ukey2ClientInit) throws(ProtocolError) -> Bytes {
        try check(version: opening.version, random: opening.random)
        guard let hash = opening.commitments.first(where: { $0.cipher == p256WithSHA512 })?.hash,
            hash.count == 64
        else { throw ProtocolError("the peer does not offer P-256", alert: .badCipher) }
        guard opening.nextProtocol?.array == nextProtocol else {
            throw ProtocolError("the peer asks for an unknown cipher", alert: .badNextProtocol)
        }
        return Bytes(hash.array)
    }

    private static func check(version: Int32?, random: Bytes?) throws(ProtocolError) {
        guard version == Self.version else {
            throw ProtocolError("the peer speaks another version of UKEY2", alert: .badVersion)
        }
        guard random?.count == 32 else {
            throw ProtocolError("the peer's handshake nonce is not 32 bytes", alert: .badRandom)
        }
    }

    private static func wrap(_ kind: Ukey2Message.Kind, _ body: some ProtobufMessage) -> Bytes {
        var message = Ukey2Message()
        message.type = kind
        message.data = body.encoded.bytes
        return message.encoded.bytes
    }

    private static func unwrap<Body: ProtobufMessage>(_ kind: Ukey2Message.Kind, from frame: Bytes)
        throws(ProtocolError) -> Body
    {
        let message = try Ukey2Message.parse(frame, as: "handshake message", alert: .badMessage)
        if message.type == .alert {
            let text = (try? Ukey2Alert(decoding: message.data ?? Bytes()))?.text ?? Bytes()
            throw ProtocolError(
                "the peer refused the handshake: \(String(printing: text.taking(200)).quoted)")
        }
        guard message.type == kind else {
            throw ProtocolError("the peer's handshake is out of order", alert: .badMessageType)
        }
        guard let data = message.data else {
            throw ProtocolError("the peer's handshake message is empty", alert: .badMessageData)
        }
        return try Body.parse(data, as: "handshake message", alert: .badMessageData)
    }
}
