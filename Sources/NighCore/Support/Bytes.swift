/// An immutable, bounds-checked view of part of a buffer. Slicing it copies nothing.
package struct Bytes: RandomAccessCollection, Equatable, @unchecked Sendable {
    private let buffer: Buffer?
    private let offset: Int
    package let count: Int

    package init() {
        buffer = nil
        offset = 0
        count = 0
    }

    /// Whoever fills `buffer` must leave `range` alone from now on.
    package init(_ buffer: Buffer, _ range: Range<Int>) {
        precondition(range.lowerBound >= 0 && range.upperBound <= buffer.capacity)
        self.buffer = buffer
        offset = range.lowerBound
        count = range.count
    }

    package init(copying source: UnsafeRawBufferPointer) {
        let buffer = Buffer(capacity: source.count)
        buffer.memory.copyMemory(from: source)
        self.init(buffer, 0..<source.count)
    }

    package init(_ array: [UInt8]) { self = array.withUnsafeBytes(Bytes.init(copying:)) }

    package var startIndex: Int { 0 }
    package var endIndex: Int { count }

    /// The memory that this view keeps alive, which is what a bounded queue must count.
    package var footprint: Int { buffer?.capacity ?? 0 }

    package var array: [UInt8] { withUnsafeBytes { Array($0) } }

    package subscript(index: Int) -> UInt8 {
        precondition(index >= 0 && index < count)
        return withUnsafeBytes { $0[index] }
    }

    /// The first `length` bytes, or all if there are fewer.
    package func taking(_ length: Int) -> Bytes {
        guard let buffer else { return self }
        return Bytes(buffer, offset..<offset + length.clamped(to: 0...count))
    }

    /// What follows the first `length` bytes, if anything.
    package func dropping(_ length: Int) -> Bytes {
        guard let buffer, length < count else { return Bytes() }
        return Bytes(buffer, offset + Swift.max(length, 0)..<offset + count)
    }

    package func withUnsafeBytes<Value, Failure>(
        _ body: (UnsafeRawBufferPointer) throws(Failure) -> Value
    ) throws(Failure) -> Value {
        defer { withExtendedLifetime(buffer) {} }
        let start = buffer?.memory.baseAddress?.advanced(by: offset)
        return try body(UnsafeRawBufferPointer(start: start, count: count))
    }

    package static func == (left: Bytes, right: Bytes) -> Bool { left.elementsEqual(right) }
}
