import NighCore
import NighCrypto
import NighWire

extension GenericPublicKey {
    /// Writes each coordinate as Java would: the shortest form that reads as positive.
    init(_ key: P256PublicKey) {
        func signed(_ coordinate: [UInt8]) -> Bytes {
            let digits = coordinate.drop { $0 == 0 }
            return Bytes(((digits.first ?? 0x80) >= 0x80 ? [0] : []) + digits)
        }
        var point = P256Point()
        point.x = signed(key.x)
        point.y = signed(key.y)
        self.init()
        type = .p256
        p256 = point
    }

    /// Nil if a coordinate is missing or too long. Whether it is on the curve is checked on use.
    var point: P256PublicKey? {
        func padded(_ coordinate: Bytes?) -> [UInt8]? {
            let length = P256PublicKey.coordinateLength
            guard var digits = coordinate, !digits.isEmpty else { return nil }
            if digits.count == length + 1, digits.first == 0 { digits = digits.dropping(1) }
            guard digits.count <= length else { return nil }
            return Array(repeating: 0, count: length - digits.count) + digits
        }
        guard type == .p256, let x = padded(p256?.x), let y = padded(p256?.y) else { return nil }
        return P256PublicKey(x: x, y: y)
    }
}
