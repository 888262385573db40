import NighCore
import NighCrypto

typealias Key = Ed25519PublicKey

/// The local peer's name and key.
package struct Identity {
    package static let secretLength = Secret.length

    let name: [UInt8]
    private let privateKey: Ed25519PrivateKey

    var key: Key { privateKey.publicKey }

    /// With no secret, it draws a fresh one.
    package init(displayName: String, secret: [UInt8]?) throws(NighError) {
        name = Array(displayName.utf8)
        guard (1...SessionLimits.displayName).contains(name.count) else {
            throw NighError(
                name.isEmpty ? .invalidArgument : .tooLarge,
                "a display name has 1 to \(SessionLimits.displayName) bytes of UTF-8, and this "
                    + "one has \(name.count)")
        }
        try Self.check(secret: secret)
        do throws(CryptoError) {
            let seed = if let secret { secret } else { try secureRandomBytes(Secret.length) }
            privateKey = try Ed25519PrivateKey(seed: Secret(seed))
        } catch {
            throw NighError(
                .unavailable, "libcrypto has no Ed25519; check this machine's OpenSSL configuration"
            )
        }
    }

    package static func check(secret: [UInt8]?) throws(NighError) {
        guard let secret, secret.count != secretLength else { return }
        throw NighError(
            .invalidArgument,
            "an identity's secret is \(secretLength) random bytes, and this one has \(secret.count)"
        )
    }

    /// Nil if libcrypto has run out of memory, which the peer then takes for a bad signature.
    func sign(_ statement: [UInt8]) -> Bytes? { (try? privateKey.sign(statement)).map(Bytes.init) }
}
