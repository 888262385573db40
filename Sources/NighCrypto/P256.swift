import CCrypto

/// A point on P-256, as two unsigned, big-endian coordinates of 32 bytes.
package struct P256PublicKey: Equatable {
    package static let coordinateLength = 32

    package let x: [UInt8]
    package let y: [UInt8]

    package init(x: [UInt8], y: [UInt8]) {
        self.x = x
        self.y = y
    }

    fileprivate init(uncompressed: [UInt8]) {
        x = Array(uncompressed.dropFirst().prefix(Self.coordinateLength))
        y = uncompressed.suffix(Self.coordinateLength)
    }

    fileprivate var uncompressed: [UInt8] { [4] + x + y }
}

/// A key pair for one ECDH exchange, or for a QR code.
package final class P256PrivateKey {
    private static let curve = "prime256v1"
    private static let pointLength = 1 + 2 * P256PublicKey.coordinateLength

    private let key: OpaquePointer
    package let publicKey: P256PublicKey

    /// Draws a fresh key.
    package convenience init() throws(CryptoError) {
        try self.init(
            owning: attempt("P-256 key generation") {
                let context = EVP_PKEY_CTX_new_from_name(nil, "EC", nil)
                defer { EVP_PKEY_CTX_free(context) }
                var key: OpaquePointer?
                let isMade =
                    EVP_PKEY_keygen_init(context) == 1
                    && EVP_PKEY_CTX_set_group_name(context, Self.curve) == 1
                    && EVP_PKEY_generate(context, &key) == 1
                return isMade ? key : nil
            })
    }

    /// A known key, for replaying recorded handshakes.
    package convenience init(scalar: [UInt8], publicKey: P256PublicKey) throws(CryptoError) {
        try self.init(owning: attempt("P-256 key import") { Self.load(publicKey, scalar: scalar) })
    }

    private init(owning key: OpaquePointer) throws(CryptoError) {
        var point = [UInt8](repeating: 0, count: Self.pointLength)
        var length = 0
        let status = EVP_PKEY_get_octet_string_param(
            key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, &point, Self.pointLength, &length)
        self.key = key
        publicKey = P256PublicKey(uncompressed: point)
        try require("P-256 key export") { status == 1 && length == Self.pointLength }
    }

    deinit { EVP_PKEY_free(key) }

    /// The x coordinate of the shared point. Throws if `peer` is not on the curve.
    package func agree(with peer: P256PublicKey) throws(CryptoError) -> Secret {
        let shared = Secret()
        try require("ECDH") {
            guard let peerKey = Self.load(peer, scalar: nil) else { return false }
            defer { EVP_PKEY_free(peerKey) }
            let context = EVP_PKEY_CTX_new_from_pkey(nil, key, nil)
            defer { EVP_PKEY_CTX_free(context) }
            var length = Secret.length
            return EVP_PKEY_derive_init(context) == 1
                && EVP_PKEY_derive_set_peer_ex(context, peerKey, 1) == 1
                && EVP_PKEY_derive(context, shared.pointer, &length) == 1
        }
        return shared
    }

    /// ECDSA with SHA-256, as r and then s, of 32 bytes each.
    package func sign(_ message: [UInt8]) throws(CryptoError) -> [UInt8] {
        try attempt("ECDSA") {
            let context = EVP_MD_CTX_new()
            defer { EVP_MD_CTX_free(context) }
            var der = [UInt8](repeating: 0, count: Int(EVP_PKEY_get_size(key)))
            var length = der.count
            guard EVP_DigestSignInit(context, nil, EVP_sha256(), nil, key) == 1,
                EVP_DigestSign(context, &der, &length, message, message.count) == 1
            else { return nil }
            let signature = der.withUnsafeBufferPointer {
                var cursor = $0.baseAddress
                return d2i_ECDSA_SIG(nil, &cursor, length)
            }
            guard let signature else { return nil }
            defer { ECDSA_SIG_free(signature) }
            var plain: [UInt8] = []
            for number in [ECDSA_SIG_get0_r(signature), ECDSA_SIG_get0_s(signature)] {
                var half = [UInt8](repeating: 0, count: P256PublicKey.coordinateLength)
                guard BN_bn2binpad(number, &half, Int32(half.count)) > 0 else { return nil }
                plain += half
            }
            return plain
        }
    }

    private static func load(_ publicKey: P256PublicKey, scalar: [UInt8]?) -> OpaquePointer? {
        let point = publicKey.uncompressed
        let number = scalar.flatMap { BN_bin2bn($0, Int32($0.count), nil) }
        defer { BN_clear_free(number) }
        let parameters = ccrypto_ec_parameters(curve, point, point.count, number)
        defer { OSSL_PARAM_free(parameters) }
        let context = EVP_PKEY_CTX_new_from_name(nil, "EC", nil)
        defer { EVP_PKEY_CTX_free(context) }

        var key: OpaquePointer?
        let selection = scalar == nil ? CCRYPTO_PUBLIC_KEY : CCRYPTO_KEYPAIR
        let isLoaded =
            parameters != nil && EVP_PKEY_fromdata_init(context) == 1
            && EVP_PKEY_fromdata(context, &key, selection, parameters) == 1
        return isLoaded ? key : nil
    }
}
