import NighCore

/// Why bytes from a peer do not parse.
package enum WireError: Error, Equatable, CustomStringConvertible {
    case truncated
    case malformed(String)
    case missing(String)

    package var description: String {
        switch self {
        case .truncated: "it is cut short"
        case .malformed(let part): "its \(part) is malformed"
        case .missing(let part): "it has no \(part)"
        }
    }
}

/// Reads untrusted bytes from the front. All arithmetic on a peer's lengths stays in here.
package struct ByteReader {
    private let bytes: Bytes
    /// How many bytes have been read.
    package private(set) var position = 0

    package init(_ bytes: Bytes) { self.bytes = bytes }

    package var remaining: Int { bytes.count - position }
    package var isAtEnd: Bool { remaining == 0 }

    package mutating func byte() throws(WireError) -> UInt8 {
        guard !isAtEnd else { throw .truncated }
        defer { position += 1 }
        return bytes[position]
    }

    package mutating func take(_ count: some BinaryInteger) throws(WireError) -> Bytes {
        guard let count = Int(exactly: count), count >= 0, count <= remaining else {
            throw .truncated
        }
        defer { position += count }
        return bytes.dropping(position).taking(count)
    }

    package mutating func bigEndian<Number: FixedWidthInteger & UnsignedInteger>(
        _: Number.Type = Number.self
    ) throws(WireError) -> Number {
        try take(Number.bitWidth / 8).reduce(0) { $0 << 8 | Number($1) }
    }

    /// A protobuf varint of at most ten bytes.
    package mutating func varint() throws(WireError) -> UInt64 {
        var value: UInt64 = 0
        for shift in stride(from: 0, to: 64, by: 7) {
            let byte = try byte()
            value |= UInt64(byte & 0x7f) << shift
            if byte < 0x80 { return value }
        }
        throw .malformed("varint")
    }
}
