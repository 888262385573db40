/// The 48-bit address of a Bluetooth adapter or device.
package struct BluetoothAddress: Hashable, Sendable, CustomStringConvertible {
    package static let length = 6

    /// In the order in which they are printed. The kernel and the radio use the reverse.
    package let bytes: [UInt8]

    package init?(bytes: some Collection<UInt8>) {
        guard bytes.count == Self.length else { return nil }
        self.bytes = Array(bytes)
    }

    /// Takes six pairs of hex digits in any letter case, joined by colons, dashes or nothing.
    package init?(_ text: String) {
        var rest = Array(text.trimmed.utf8)[...]
        let isJoined = rest.count != 2 * Self.length
        var bytes: [UInt8] = []
        while bytes.count < Self.length {
            if isJoined, !bytes.isEmpty {
                guard let joint = rest.popFirst(), ":-".utf8.contains(joint) else { return nil }
            }
            let digits = rest.prefix(2).compactMap { Character(Unicode.Scalar($0)).hexDigitValue }
            guard digits.count == 2 else { return nil }
            bytes.append(UInt8(digits[0] << 4 | digits[1]))
            rest = rest.dropFirst(2)
        }
        guard rest.isEmpty else { return nil }
        self.bytes = bytes
    }

    /// As BlueZ prints it: "00:1A:7D:DA:71:13".
    package var description: String { bytes.map { [$0].hex.uppercased() }.joined(separator: ":") }
}
