import NighCrypto

/// Which end of a link this is. The client dials.
enum Role: String {
    case client, server

    var opposite: Role { self == .client ? .server : .client }
}

/// What a finished handshake yields.
struct HandshakeKeys {
    /// Shown to people as the code.
    let authentication: Secret
    /// The root of the record keys.
    let next: Secret

    init(shared: Secret, transcript: [UInt8]) throws(CryptoError) {
        let master = try shared.sha256()
        authentication = try master.derive(salt: Array("UKEY2 v1 auth".utf8), info: transcript)
        next = try master.derive(salt: Array("UKEY2 v1 next".utf8), info: transcript)
    }

    /// The keys of the records that `sender` writes in Google's cipher.
    func recordKeys(of sender: Role) throws(CryptoError) -> (aes: Secret, hmac: Secret) {
        let root = try next.derive(
            salt: Digest.sha256(Array("D2D".utf8)), info: Array(sender.rawValue.utf8))
        let salt = try Digest.sha256(Array("SecureMessage".utf8))
        return (
            try root.derive(salt: salt, info: Array("ENC:2".utf8)),
            try root.derive(salt: salt, info: Array("SIG:1".utf8))
        )
    }
}
