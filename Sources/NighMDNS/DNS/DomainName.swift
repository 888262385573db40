/// A DNS name. It compares without regard to ASCII case, but keeps its case: an instance name is
/// base64, so its case is data.
package struct DomainName: Hashable, Sendable {
    /// RFC 1035, section 2.3.4.
    static let labelLimit = 63
    static let lengthLimit = 255

    package let labels: [[UInt8]]
    private let folded: [UInt8]

    /// Each label must have 1 to 63 bytes.
    package init(labels: [[UInt8]]) {
        self.labels = labels
        // A length byte is below every letter, so folding leaves it alone.
        folded = Self.wireForm(of: labels).map(\.asciiLowercased)
    }

    /// A name whose labels hold no dot.
    package init(_ dotted: String) {
        self.init(labels: dotted.utf8.split(separator: UInt8(ascii: ".")).map(Array.init))
    }

    /// The name on the wire, without compression.
    var bytes: [UInt8] { Self.wireForm(of: labels) }

    func child(_ label: [UInt8]) -> DomainName { DomainName(labels: [label] + labels) }

    /// The first label, if the rest is `parent`.
    func label(under parent: DomainName) -> [UInt8]? {
        guard let first = labels.first else { return nil }
        return folded.dropFirst(first.count + 1).elementsEqual(parent.folded) ? first : nil
    }

    package static func == (left: DomainName, right: DomainName) -> Bool {
        left.folded == right.folded
    }

    package func hash(into hasher: inout Hasher) {
        folded.withUnsafeBytes { hasher.combine(bytes: $0) }
    }

    private static func wireForm(of labels: [[UInt8]]) -> [UInt8] {
        var bytes: [UInt8] = []
        for label in labels { bytes.appendCounted(label) }
        bytes.append(0)
        return bytes
    }
}

extension UInt8 {
    var asciiLowercased: UInt8 { self >= 0x41 && self <= 0x5a ? self | 0x20 : self }
}

extension [UInt8] {
    /// Appends a length byte and `string`, which must have at most 255 bytes.
    mutating func appendCounted(_ string: [UInt8]) {
        append(UInt8(truncatingIfNeeded: string.count))
        self += string
    }
}

extension UInt16 {
    var bigEndianBytes: [UInt8] { [UInt8(self >> 8), UInt8(self & 0xff)] }
}
