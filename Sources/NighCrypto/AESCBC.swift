import CCrypto
import NighCore

/// AES-256-CBC with PKCS#7 padding, under one key and in one direction.
package final class AESCBC {
    package static let blockLength = 16

    private let context: OpaquePointer
    /// How much longer than its input the output can be.
    private let growth: Int

    package init(key: Secret, to direction: CipherDirection) throws(CryptoError) {
        growth = direction == .encrypt ? Self.blockLength : 0
        context = try attempt("AES-CBC", EVP_CIPHER_CTX_new)
        try require("AES-CBC") {
            EVP_CipherInit_ex(context, EVP_aes_256_cbc(), nil, key.pointer, nil, direction.rawValue)
                == 1
        }
    }

    deinit { EVP_CIPHER_CTX_free(context) }

    package static func paddedLength(_ length: Int) -> Int {
        (length / blockLength + 1) * blockLength
    }

    /// Transforms the parts that `feed` supplies, and returns the length of the result.
    /// `output` needs room for all the parts and, to encrypt, one block more. It may be the input.
    package func run(
        iv: Bytes, into output: UnsafeMutableRawBufferPointer,
        feed: ((UnsafeRawBufferPointer) -> Void) -> Void
    ) throws(CryptoError) -> Int {
        try attempt("AES-CBC") {
            guard iv.count == Self.blockLength, let start = output.start else { return nil }
            var isSound = iv.withUnsafeBytes {
                EVP_CipherInit_ex(context, nil, nil, nil, $0.start, -1) == 1
            }
            var consumed = 0
            var produced = 0
            var step: Int32 = 0
            feed { part in
                consumed += part.count
                precondition(output.count >= consumed + growth)
                isSound =
                    isSound
                    && EVP_CipherUpdate(
                        context, start + produced, &step, part.start, Int32(part.count)) == 1
                produced += Int(step)
            }
            guard isSound, output.count >= Self.blockLength,
                EVP_CipherFinal_ex(context, start + produced, &step) == 1
            else { return nil }
            return produced + Int(step)
        }
    }
}
