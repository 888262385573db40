/// The temporary handle that a device goes by on the wire. It proves nothing.
package struct EndpointID: Hashable, Sendable, CustomStringConvertible {
    package static let length = 4

    package let bytes: [UInt8]

    /// Takes any four bytes: other implementations keep to no alphabet.
    package init?(_ bytes: some Collection<UInt8>) {
        guard bytes.count == Self.length else { return nil }
        self.bytes = Array(bytes)
    }

    package init(using randomness: Randomness) {
        let alphabet = Array("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789".utf8)
        bytes = (0..<Self.length).map { _ in
            alphabet[randomness.number(in: 0...alphabet.count - 1)]
        }
    }

    /// Visible ASCII as it is, and other bytes as `%` and two hex digits.
    package var description: String {
        bytes.map { byte in
            let isPlain = (0x21...0x7e).contains(byte) && byte != UInt8(ascii: "%")
            return isPlain ? String(UnicodeScalar(byte)) : "%" + [byte].hex
        }.joined()
    }
}
