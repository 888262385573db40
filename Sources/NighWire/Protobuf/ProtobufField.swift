import NighCore

enum WireType: UInt64 {
    case varint, fixed64, lengthPrefixed, groupStart, groupEnd, fixed32
}

/// One field as it stands on the wire.
///
/// As in Google's parsers, a value of the wrong wire type or outside its enum leaves the target
/// alone, a repeated scalar replaces it, and a repeated message merges into it.
package struct ProtobufField {
    /// Only unknown fields can be groups, and no real peer nests them.
    private static let groupDepthLimit = 16

    package let number: Int
    private let type: WireType
    private var varint: UInt64?
    private var bytes: Bytes?

    init(from reader: inout ByteReader) throws(WireError) {
        try self.init(from: &reader, depth: 0)
        guard type != .groupEnd else { throw .malformed("group") }
    }

    private init(from reader: inout ByteReader, depth: Int) throws(WireError) {
        let tag = try reader.varint()
        guard tag >= 8, tag <= UInt32.max, let type = WireType(rawValue: tag & 7) else {
            throw .malformed("field tag")
        }
        self.type = type
        number = Int(tag >> 3)
        switch type {
        case .varint: varint = try reader.varint()
        case .lengthPrefixed: bytes = try reader.take(try reader.varint())
        case .fixed64: _ = try reader.take(8)
        case .fixed32: _ = try reader.take(4)
        case .groupStart: try skipGroup(in: &reader, depth: depth + 1)
        case .groupEnd: break
        }
    }

    private func skipGroup(in reader: inout ByteReader, depth: Int) throws(WireError) {
        guard depth <= Self.groupDepthLimit else { throw .malformed("group") }
        while true {
            let field = try ProtobufField(from: &reader, depth: depth)
            guard field.type == .groupEnd else { continue }
            guard field.number == number else { throw .malformed("group") }
            return
        }
    }

    package func read<Number: FixedWidthInteger>(into target: inout Number?) {
        if let varint { target = Number(truncatingIfNeeded: varint) }
    }

    package func read(into target: inout Bool?) {
        if let varint { target = varint != 0 }
    }

    package func read<Case: RawRepresentable<Int32>>(into target: inout Case?) {
        if let varint, let known = Case(rawValue: Int32(truncatingIfNeeded: varint)) {
            target = known
        }
    }

    /// Strings are read as bytes too: Google's engine puts binary data in some.
    package func read(into target: inout Bytes?) {
        if let bytes { target = bytes }
    }

    package func read<Message: ProtobufMessage>(into target: inout Message?) throws(WireError) {
        guard let bytes else { return }
        var message = target.take() ?? Message()
        try message.merge(from: bytes)
        target = message
    }

    package func append<Message: ProtobufMessage>(to list: inout [Message]) throws(WireError) {
        if let bytes { list.append(try Message(decoding: bytes)) }
    }

    /// Takes the packed form as well as the unpacked.
    package func append<Case: RawRepresentable<Int32>>(to list: inout [Case]) throws(WireError) {
        try forEachVarint {
            if let known = Case(rawValue: Int32(truncatingIfNeeded: $0)) { list.append(known) }
        }
    }

    package func append(to list: inout [Int64]) throws(WireError) {
        try forEachVarint { list.append(Int64(bitPattern: $0)) }
    }

    package func append(to list: inout [Bytes]) {
        if let bytes { list.append(bytes) }
    }

    private func forEachVarint(_ add: (UInt64) -> Void) throws(WireError) {
        if let varint { add(varint) }
        var packed = ByteReader(bytes ?? Bytes())
        while !packed.isAtEnd { add(try packed.varint()) }
    }
}
