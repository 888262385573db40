import CCrypto

/// 32 bytes of key material, wiped when the last reference goes.
package final class Secret {
    package static let length = 32

    let pointer = UnsafeMutablePointer<UInt8>.allocate(capacity: length)

    init() { pointer.initialize(repeating: 0, count: Self.length) }

    package convenience init(_ bytes: [UInt8]) {
        precondition(bytes.count == Self.length)
        self.init()
        pointer.update(from: bytes, count: Self.length)
    }

    deinit {
        OPENSSL_cleanse(pointer, Self.length)
        pointer.deallocate()
    }

    /// A copy that is not wiped.
    package var exposed: [UInt8] { Array(UnsafeBufferPointer(start: pointer, count: Self.length)) }

    package func sha256() throws(CryptoError) -> Secret {
        let hash = Secret()
        try require("SHA-256") {
            EVP_Digest(pointer, Self.length, hash.pointer, nil, EVP_sha256(), nil) == 1
        }
        return hash
    }

    /// HKDF with SHA-256 (RFC 5869). Some versions of libcrypto refuse an `info` over 1 KiB.
    package func derive(salt: [UInt8], info: [UInt8]) throws(CryptoError) -> Secret {
        try Self.derive(from: pointer, count: Self.length, salt: salt, info: info)
    }

    /// The same from material of any length. A shorter output is the start of this one.
    package static func derive(
        from material: UnsafePointer<UInt8>, count: Int, salt: [UInt8], info: [UInt8]
    ) throws(CryptoError) -> Secret {
        let key = Secret()
        try require("HKDF") {
            let context = EVP_PKEY_CTX_new_from_name(nil, "HKDF", nil)
            defer { EVP_PKEY_CTX_free(context) }
            var length = Self.length
            return EVP_PKEY_derive_init(context) == 1
                && EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()) == 1
                && EVP_PKEY_CTX_set1_hkdf_key(context, material, Int32(clamping: count)) == 1
                && EVP_PKEY_CTX_set1_hkdf_salt(context, salt, Int32(clamping: salt.count)) == 1
                && EVP_PKEY_CTX_add1_hkdf_info(context, info, Int32(clamping: info.count)) == 1
                && EVP_PKEY_derive(context, key.pointer, &length) == 1
        }
        return key
    }
}
