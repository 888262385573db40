import NighCore

/// An encoded message. One large field is borrowed, not copied, so that a chunk goes from the
/// buffer it was read into straight to the cipher.
package struct EncodedMessage: Sendable {
    fileprivate var framing: [UInt8] = []
    fileprivate var borrowed = Bytes()
    /// Where in `framing` the borrowed bytes belong.
    fileprivate var splice = 0

    package var count: Int { framing.count + borrowed.count }

    /// The message in one piece.
    package var bytes: Bytes {
        let buffer = Buffer(capacity: count)
        copy(to: buffer.memory)
        return Bytes(buffer, 0..<count)
    }

    package init(_ bytes: Bytes = Bytes()) { borrowed = bytes }

    package func forEachPart(_ body: (UnsafeRawBufferPointer) -> Void) {
        framing.withUnsafeBytes { framing in
            if splice > 0 { body(UnsafeRawBufferPointer(rebasing: framing[..<splice])) }
            if !borrowed.isEmpty { borrowed.withUnsafeBytes(body) }
            if splice < framing.count { body(UnsafeRawBufferPointer(rebasing: framing[splice...])) }
        }
    }

    package func copy(to destination: UnsafeMutableRawBufferPointer) {
        precondition(destination.count >= count)
        var position = 0
        forEachPart { part in
            UnsafeMutableRawBufferPointer(rebasing: destination[position...]).copyMemory(from: part)
            position += part.count
        }
    }
}

/// Writes fields in the order given. An absent value writes nothing; a zero is written.
package struct ProtobufWriter {
    private static let smallestBorrowed = 256

    package private(set) var message = EncodedMessage()

    package init() { message.framing.reserveCapacity(192) }

    package mutating func write(_ number: Int, _ value: (some FixedWidthInteger)?) {
        guard let value else { return }
        tag(number, .varint)
        varint(UInt64(truncatingIfNeeded: value))
    }

    package mutating func write(_ number: Int, _ value: Bool?) {
        write(number, value.map { $0 ? 1 : 0 })
    }

    package mutating func write(_ number: Int, _ value: (some RawRepresentable<Int32>)?) {
        write(number, value?.rawValue)
    }

    package mutating func write(_ number: Int, _ value: Bytes?) {
        if let value { write(number, EncodedMessage(value)) }
    }

    package mutating func write(_ number: Int, _ value: EncodedMessage) {
        begin(number, length: value.count)
        guard message.borrowed.isEmpty, value.borrowed.count >= Self.smallestBorrowed else {
            return value.forEachPart { message.framing.append(contentsOf: $0) }
        }
        message.splice = message.framing.count + value.splice
        message.borrowed = value.borrowed
        message.framing += value.framing
    }

    package mutating func write(_ number: Int, _ value: (some ProtobufMessage)?) {
        guard let value else { return }
        tag(number, .lengthPrefixed)
        // The length is known only afterwards, and nearly always takes one byte.
        message.framing.append(0)
        let start = message.framing.count
        let countBefore = message.count
        value.write(to: &self)
        let length = message.count - countBefore
        guard length >= 0x80 else {
            message.framing[start - 1] = UInt8(length)
            return
        }

        let end = message.framing.count
        varint(UInt64(length))
        let prefix = Array(message.framing[end...])
        message.framing.removeLast(prefix.count)
        message.framing.replaceSubrange(start - 1..<start, with: prefix)
        if message.splice >= start { message.splice += prefix.count - 1 }
    }

    /// Starts a field whose `length` bytes the caller supplies itself.
    package mutating func begin(_ number: Int, length: Int) {
        tag(number, .lengthPrefixed)
        varint(UInt64(length))
    }

    private mutating func tag(_ number: Int, _ type: WireType) {
        varint(UInt64(number) << 3 | type.rawValue)
    }

    private mutating func varint(_ value: UInt64) {
        var rest = value
        while rest >= 0x80 {
            message.framing.append(UInt8(truncatingIfNeeded: rest) | 0x80)
            rest >>= 7
        }
        message.framing.append(UInt8(truncatingIfNeeded: rest))
    }
}
