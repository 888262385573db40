import NighCore
import NighCrypto

extension Service {
    package init(id: String, strategy: Strategy) throws(NighError) {
        guard !id.isEmpty else {
            throw NighError(
                .invalidArgument, "the service ID is empty; use one like com.example.chat")
        }
        // The ID is hashed as it is, so a stray space would silently hide every peer.
        guard id == id.trimmed, id.unicodeScalars.allSatisfy(\.isPrintable) else {
            throw NighError(
                .invalidArgument,
                "the service ID \(id.quoted) has a control character, or white space at an end; "
                    + "remove it")
        }
        guard id != "UNKNOWN_SERVICE", !id.hasSuffix("_UPGRADE"), !id.hasSuffix("_RECONNECT") else {
            throw NighError(
                .invalidArgument,
                "Google's engine reserves the service ID \(id.quoted); use another")
        }
        guard let hash = try? Digest.sha256(Array(id.utf8)) else {
            throw NighError(
                .unavailable, "libcrypto has no SHA-256; check this machine's OpenSSL configuration"
            )
        }
        self.init(id: id, hash: hash, strategy: strategy)
    }
}
