import CCrypto

extension Digest {
    /// Only for name-based UUIDs: it protects nothing. A FIPS configuration refuses it.
    package static func md5(_ data: [UInt8]) throws(CryptoError) -> [UInt8] {
        var digest = [UInt8](repeating: 0, count: 16)
        try require("MD5") { EVP_Digest(data, data.count, &digest, nil, EVP_md5(), nil) == 1 }
        return digest
    }
}
