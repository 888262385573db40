/// What carries a connection. Later releases may add mediums.
public enum Medium: String, Sendable, CaseIterable {
    /// mDNS and TCP.
    case lan
}

/// What protects a connection. Later releases may add ciphers.
public enum Cipher: String, Sendable, CaseIterable {
    /// Google's cipher.
    case aes256CBCHMAC = "aes-256-cbc-hmac"
    /// What two nigh peers negotiate.
    case aes256GCM = "aes-256-gcm"
}
