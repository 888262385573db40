import NighCore
import NighCrypto
import TestSupport
import Testing

@testable import NighProtocol

/// One connection between Google's engine and a test peer, whose part nigh plays.
struct Transcript: Decodable, Sendable, CustomTestStringConvertible {
    struct Point: Decodable { let x, y: String }
    struct Local: Decodable {
        let privateKey, ukey2Random: String
        let publicKey: Point
    }
    struct Google: Decodable { let publicKey: Point }
    struct Keys: Decodable {
        let ecdhX, nextSecret, clientAes, clientHmac, serverAes, serverHmac: String
    }
    struct Record: Decodable {
        let from, wire: String
        let ms: Int
        let iv, plain: String?

        var isLocal: Bool { from == "local" }
        var bytes: Bytes { Bytes([UInt8](hex: wire)) }
        /// The OfflineFrame, whether or not it was sealed.
        var content: Bytes { Bytes([UInt8](hex: plain ?? wire)) }
    }

    let name, localRole, rawToken, token, code: String
    let local: Local
    let google: Google
    let keys: Keys
    let frames: [Record]

    static func all() throws -> [Transcript] {
        try loadVectors("transcripts-client") + loadVectors("transcripts-server")
    }

    var testDescription: String { "\(name) as \(localRole)" }
    var role: Role { localRole == "client" ? .client : .server }
    /// The recorded peer padded its handshake with fields that nigh would not write.
    var isReproducible: Bool { name != "unknown_fields" }

    func secrets() throws(CryptoError) -> HandshakeSecrets {
        let key = try P256PrivateKey(
            scalar: [UInt8](hex: local.privateKey), publicKey: Self.key(local.publicKey))
        return HandshakeSecrets(key: key, random: [UInt8](hex: local.ukey2Random))
    }

    /// The keys that follow from the recorded handshake messages.
    func derivedKeys() throws -> HandshakeKeys {
        let shared = try secrets().key.agree(with: Self.key(google.publicKey))
        #expect(shared.exposed.hex == keys.ecdhX)
        return try HandshakeKeys(
            shared: shared, transcript: frames[1].bytes.array + frames[2].bytes.array)
    }

    private static func key(_ point: Point) -> P256PublicKey {
        func padded(_ hex: String) -> [UInt8] {
            (Array(repeating: 0, count: 32) + [UInt8](hex: hex)).suffix(32)
        }
        return P256PublicKey(x: padded(point.x), y: padded(point.y))
    }
}
