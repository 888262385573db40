import CCrypto

/// AES-128-GCM for single short messages: a 12-byte nonce, the ciphertext and a 16-byte tag.
package enum AES128GCM {
    package static let keyLength = 16
    private static let nonceLength = 12

    /// Nil unless `sealed` is genuine.
    package static func open(_ sealed: [UInt8], key: [UInt8], associated: [UInt8]) -> [UInt8]? {
        guard key.count == keyLength, sealed.count >= nonceLength + AESGCM.tagLength else {
            return nil
        }
        let nonce = Array(sealed.prefix(nonceLength))
        let text = Array(sealed.dropFirst(nonceLength).dropLast(AESGCM.tagLength))
        let tag = Array(sealed.suffix(AESGCM.tagLength))
        return try? attempt("AES-GCM") {
            let context = EVP_CIPHER_CTX_new()
            defer { EVP_CIPHER_CTX_free(context) }
            var plain = [UInt8](repeating: 0, count: text.count + 1)
            var step: Int32 = 0
            let isGenuine =
                context != nil
                && EVP_DecryptInit_ex(context, EVP_aes_128_gcm(), nil, key, nonce) == 1
                && EVP_DecryptUpdate(context, nil, &step, associated, Int32(associated.count)) == 1
                && EVP_DecryptUpdate(context, &plain, &step, text, Int32(text.count)) == 1
                && ccrypto_gcm_set_tag(context, tag) == 1
                && EVP_DecryptFinal_ex(context, &plain, &step) == 1
            return isGenuine ? plain.dropLast() : nil
        }
    }
}
