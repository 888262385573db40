import CCrypto
import NighCore

/// AES-256-GCM under one key and in one direction, with counter nonces.
package final class AESGCM {
    package static let tagLength = 16

    private let context: OpaquePointer

    package init(key: Secret, to direction: CipherDirection) throws(CryptoError) {
        context = try attempt("AES-GCM", EVP_CIPHER_CTX_new)
        try require("AES-GCM") {
            EVP_CipherInit_ex(context, EVP_aes_256_gcm(), nil, key.pointer, nil, direction.rawValue)
                == 1
        }
    }

    deinit { EVP_CIPHER_CTX_free(context) }

    /// Encrypts the parts that `feed` supplies, `count` bytes in all, and appends the tag. The
    /// length of the result is the associated data. No counter may be used twice.
    package func seal(
        counter: UInt64, count: Int, into output: UnsafeMutableRawBufferPointer,
        feed: ((UnsafeRawBufferPointer) -> Void) -> Void
    ) throws(CryptoError) {
        precondition(output.count >= count + Self.tagLength)
        try require("AES-GCM") {
            guard let start = output.start else { return false }
            var isSound = begin(counter: counter, recordLength: count + Self.tagLength)
            var done = 0
            var step: Int32 = 0
            feed { part in
                precondition(done + part.count <= count)
                isSound =
                    isSound
                    && EVP_CipherUpdate(context, start + done, &step, part.start, Int32(part.count))
                        == 1
                done += part.count
            }
            return isSound && done == count && EVP_CipherFinal_ex(context, start + done, &step) == 1
                && ccrypto_gcm_get_tag(context, start + done) == 1
        }
    }

    /// Returns the length of the plaintext. If it throws, `output` must not be used.
    package func open(counter: UInt64, _ record: Bytes, into output: UnsafeMutableRawBufferPointer)
        throws(CryptoError) -> Int
    {
        let count = record.count - Self.tagLength
        try require("AES-GCM") {
            record.withUnsafeBytes { input in
                guard count > 0, output.count >= count, let source = input.start else {
                    return false
                }
                var step: Int32 = 0
                return begin(counter: counter, recordLength: input.count)
                    && EVP_CipherUpdate(context, output.start, &step, source, Int32(count)) == 1
                    && ccrypto_gcm_set_tag(context, source + count) == 1
                    && EVP_CipherFinal_ex(context, output.start, &step) == 1
            }
        }
        return count
    }

    private func begin(counter: UInt64, recordLength: Int) -> Bool {
        let nonce = (
            UInt32(0), UInt32(counter >> 32).bigEndian,
            UInt32(truncatingIfNeeded: counter).bigEndian
        )
        var step: Int32 = 0
        return withUnsafeBytes(of: nonce) {
            EVP_CipherInit_ex(context, nil, nil, nil, $0.start, -1) == 1
        }
            && withUnsafeBytes(of: UInt32(recordLength).bigEndian) {
                EVP_CipherUpdate(context, nil, &step, $0.start, 4) == 1
            }
    }
}
