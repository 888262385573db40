/// The UUID of a service, characteristic or descriptor. One of 16 or 32 bits equals its long form.
public struct BluetoothUUID: Hashable, Comparable, Sendable, CustomStringConvertible {
    /// What follows the first four bytes in every 16-bit and 32-bit UUID.
    private static let baseTail: [UInt8] = [
        0, 0, 0x10, 0, 0x80, 0, 0, 0x80, 0x5f, 0x9b, 0x34, 0xfb,
    ]

    /// All sixteen bytes, most significant first.
    public let bytes: [UInt8]

    /// A 16-bit or 32-bit UUID, such as 0x180D.
    public init(_ number: UInt32) {
        bytes = [24, 16, 8, 0].map { UInt8(truncatingIfNeeded: number >> $0) } + Self.baseTail
    }

    /// Takes 2, 4 or 16 bytes, most significant first.
    public init?(bytes: some Collection<UInt8>) {
        switch bytes.count {
        case 2: self.bytes = [0, 0] + Array(bytes) + Self.baseTail
        case 4: self.bytes = Array(bytes) + Self.baseTail
        case 16: self.bytes = Array(bytes)
        default: return nil
        }
    }

    /// Takes 4, 8 or 32 hex digits in either case, with or without dashes, braces or `0x`.
    public init(string: String) throws(NighError) {
        try self.init(string: string, field: "the UUID")
    }

    /// `field` is what an error calls the text.
    package init(string: String, field: String) throws(NighError) {
        var text = string.trimmed.utf8.map { (0x41...0x5a).contains($0) ? $0 + 0x20 : $0 }[...]
        if text.first == UInt8(ascii: "{"), text.last == UInt8(ascii: "}") {
            text = text.dropFirst().dropLast()
        }
        if text.starts(with: "0x".utf8) { text = text.dropFirst(2) }
        let characters = text.filter { $0 != UInt8(ascii: "-") }
        let digits = characters.compactMap { Character(Unicode.Scalar($0)).hexDigitValue }
        let isHex = digits.count == characters.count
        let pairs = stride(from: 1, to: digits.count, by: 2).map {
            UInt8(digits[$0 - 1] << 4 | digits[$0])
        }
        guard isHex, digits.count.isMultiple(of: 2), let uuid = BluetoothUUID(bytes: pairs) else {
            let fault = isHex ? "\(digits.count) hex digits" : "a character that is no hex digit"
            throw NighError(
                .invalidArgument,
                "\(field) \(String(printing: string.utf8.prefix(64)).quoted) has \(fault); write "
                    + "4, 8 or 32 digits, as in 180D or 6E400001-B5A3-F393-E0A9-E50E24DCCA9E")
        }
        self = uuid
    }

    /// The 2, 4 or 16 bytes of the shortest form, most significant first.
    public var shortestBytes: [UInt8] {
        guard bytes[4...].elementsEqual(Self.baseTail) else { return bytes }
        return Array(bytes[(bytes.starts(with: [0, 0]) ? 2 : 0)..<4])
    }

    /// The 36 characters of the long form, in lower case, as BlueZ writes it.
    public var longForm: String {
        [0..<4, 4..<6, 6..<8, 8..<10, 10..<16].map { bytes[$0].hex }.joined(separator: "-")
    }

    /// The shortest form, in upper case: "180D".
    public var description: String {
        let shortest = shortestBytes
        return (shortest.count == 16 ? longForm : shortest.hex).uppercased()
    }

    public static func < (left: BluetoothUUID, right: BluetoothUUID) -> Bool {
        left.bytes.lexicographicallyPrecedes(right.bytes)
    }
}

extension BluetoothUUID: ExpressibleByIntegerLiteral {
    public init(integerLiteral number: UInt32) { self.init(number) }
}
