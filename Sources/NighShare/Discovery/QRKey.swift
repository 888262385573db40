import NighCore
import NighCrypto
import NighWire

/// The key in a sender's QR code. A receiver that scans it advertises something derived from it.
struct QRKey {
    struct Scan {
        /// A hidden receiver's.
        let name: [UInt8]?
    }

    let url: String
    let token: [UInt8]
    let nameKey: [UInt8]
    private let key: P256PrivateKey

    /// Draws until Y is even, since it is not certain that phones read the point's parity.
    static func fresh() throws(CryptoError) -> QRKey {
        while true {
            let key = try P256PrivateKey()
            if !key.publicKey.hasOddY { return try QRKey(key) }
        }
    }

    init(_ key: P256PrivateKey) throws(CryptoError) {
        let material = [0, 0, key.publicKey.hasOddY ? 3 : 2] + key.publicKey.x
        func derive(_ label: String) throws(CryptoError) -> [UInt8] {
            // RFC 5869's stand-in for an empty salt, which some versions of libcrypto refuse.
            let salt = [UInt8](repeating: 0, count: Secret.length)
            let secret = try Secret.derive(
                from: material, count: material.count, salt: salt, info: Array(label.utf8))
            return Array(secret.exposed.prefix(AES128GCM.keyLength))
        }
        self.key = key
        url = "https://quickshare.google/qrcode#key=" + Base64URL.encode(material)
        token = try derive("advertisingContext")
        nameKey = try derive("encryptionKey")
    }

    /// Nil unless the record of an endpoint info comes of this key.
    func match(_ record: [UInt8]) -> Scan? {
        if record == token { return Scan(name: nil) }
        return AES128GCM.open(record, key: nameKey, associated: token).map(Scan.init)
    }

    /// Shows the receiver that this connection is with the device whose code it scanned.
    func proof(for verification: Verification) -> Bytes? {
        (try? key.sign(verification.rawToken)).map(Bytes.init)
    }
}

extension P256PublicKey {
    fileprivate var hasOddY: Bool { (y.last ?? 0) & 1 == 1 }
}
