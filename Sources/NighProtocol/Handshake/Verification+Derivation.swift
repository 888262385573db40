import NighCore
import NighWire

extension Verification {
    init(rawToken: [UInt8], isIncoming: Bool, isSuspect: Bool, remembered: RememberedPeer? = nil) {
        // Android's arithmetic: bytes are signed, and the remainder keeps the dividend's sign.
        var hash = 0
        var multiplier = 1
        for byte in rawToken {
            hash = (hash + Int(Int8(bitPattern: byte)) * multiplier) % 9973
            multiplier = multiplier * 31 % 9973
        }
        let groups = stride(from: 0, to: 16, by: 2).map { rawToken.dropFirst($0).prefix(2).hex }
        self.init(
            code: String("000\(abs(hash))".suffix(4)),
            token: Base64URL.encode(rawToken).prefix(5).uppercased(),
            fingerprint: groups.joined(separator: " ").uppercased(),
            rawToken: rawToken, isIncoming: isIncoming, isSuspect: isSuspect, remembered: remembered
        )
    }
}
