/// What carries a connection, fastest first. Later releases may add mediums.
public enum Medium: String, Sendable, CaseIterable {
    /// mDNS and TCP.
    case lan
    /// Bluetooth Classic: the device name and RFCOMM.
    case classic
    /// Bluetooth LE with an L2CAP channel. Choosing it also allows `bleGATT`.
    case ble
    /// Bluetooth LE without L2CAP: the data goes over GATT.
    case bleGATT = "ble-gatt"
}

/// What protects a connection. Later releases may add ciphers.
public enum Cipher: String, Sendable, CaseIterable {
    /// Google's cipher.
    case aes256CBCHMAC = "aes-256-cbc-hmac"
    /// What two nigh peers negotiate.
    case aes256GCM = "aes-256-gcm"
}
