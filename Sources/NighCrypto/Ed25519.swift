import CCrypto

/// A key that signs (RFC 8032).
package final class Ed25519PrivateKey {
    private let key: OpaquePointer
    package let publicKey: Ed25519PublicKey

    package init(seed: Secret) throws(CryptoError) {
        key = try attempt("Ed25519 key import") {
            EVP_PKEY_new_raw_private_key(NID_ED25519, nil, seed.pointer, Secret.length)
        }
        var bytes = [UInt8](repeating: 0, count: Ed25519PublicKey.length)
        var length = bytes.count
        let status = EVP_PKEY_get_raw_public_key(key, &bytes, &length)
        publicKey = Ed25519PublicKey(bytes: bytes)
        try require("Ed25519 key export") { status == 1 }
    }

    deinit { EVP_PKEY_free(key) }

    package func sign(_ message: [UInt8]) throws(CryptoError) -> [UInt8] {
        var signature = [UInt8](repeating: 0, count: Ed25519PublicKey.signatureLength)
        try require("Ed25519") {
            guard let context = EVP_MD_CTX_new() else { return false }
            defer { EVP_MD_CTX_free(context) }
            var length = signature.count
            return EVP_DigestSignInit(context, nil, nil, nil, key) == 1
                && EVP_DigestSign(context, &signature, &length, message, message.count) == 1
        }
        return signature
    }
}

package struct Ed25519PublicKey: Hashable, Comparable, Sendable {
    fileprivate static let length = 32
    package static let signatureLength = 64

    package let bytes: [UInt8]

    fileprivate init(bytes: [UInt8]) { self.bytes = bytes }

    package init?(_ bytes: [UInt8]) {
        guard bytes.count == Self.length else { return nil }
        self.bytes = bytes
    }

    package func hasSigned(_ message: [UInt8], as signature: [UInt8]) -> Bool {
        let isValid = try? attempt("Ed25519") { () -> Bool? in
            let key = EVP_PKEY_new_raw_public_key(NID_ED25519, nil, bytes, bytes.count)
            defer { EVP_PKEY_free(key) }
            guard key != nil, let context = EVP_MD_CTX_new() else { return nil }
            defer { EVP_MD_CTX_free(context) }
            return EVP_DigestVerifyInit(context, nil, nil, nil, key) == 1
                && EVP_DigestVerify(context, signature, signature.count, message, message.count)
                    == 1
        }
        return isValid == true
    }

    package static func < (left: Self, right: Self) -> Bool {
        left.bytes.lexicographicallyPrecedes(right.bytes)
    }
}
