/// An immutable, bounds-checked view of part of a buffer. Slicing it copies nothing.
@usableFromInline
package struct Bytes: RandomAccessCollection, Equatable, @unchecked Sendable {
    /// Keeps the memory at `start` alive.
    @usableFromInline let buffer: Buffer?
    @usableFromInline let start: UnsafeRawPointer?
    @usableFromInline package let count: Int

    @inlinable init(buffer: Buffer?, start: UnsafeRawPointer?, count: Int) {
        self.buffer = buffer
        self.start = start
        self.count = count
    }

    @inlinable package init() { self.init(buffer: nil, start: nil, count: 0) }

    /// Whoever fills `buffer` must leave `range` alone from now on.
    @inlinable package init(_ buffer: Buffer, _ range: Range<Int>) {
        self.init(buffer: buffer, start: buffer[range].baseAddress, count: range.count)
    }

    package init(copying source: UnsafeRawBufferPointer) {
        let buffer = Buffer(capacity: source.count)
        buffer.memory.copyMemory(from: source)
        self.init(buffer, 0..<source.count)
    }

    package init(_ array: [UInt8]) { self = array.withUnsafeBytes(Bytes.init(copying:)) }

    @inlinable package var startIndex: Int { 0 }
    @inlinable package var endIndex: Int { count }

    /// The memory that this view keeps alive, which is what a bounded queue must count.
    package var footprint: Int { buffer?.capacity ?? 0 }

    package var array: [UInt8] { withUnsafeBytes { Array($0) } }

    @inlinable package subscript(index: Int) -> UInt8 {
        precondition(index >= 0 && index < count)
        return withUnsafeBytes { $0[index] }
    }

    /// The first `length` bytes, or all if there are fewer.
    @inlinable package func taking(_ length: Int) -> Bytes {
        Bytes(buffer: buffer, start: start, count: Swift.min(Swift.max(length, 0), count))
    }

    /// What follows the first `length` bytes, if anything.
    @inlinable package func dropping(_ length: Int) -> Bytes {
        let skipped = Swift.max(length, 0)
        guard skipped < count else { return Bytes() }
        return Bytes(buffer: buffer, start: start?.advanced(by: skipped), count: count - skipped)
    }

    @inlinable package func withUnsafeBytes<Value, Failure>(
        _ body: (UnsafeRawBufferPointer) throws(Failure) -> Value
    ) throws(Failure) -> Value {
        defer { withExtendedLifetime(buffer) {} }
        return try body(UnsafeRawBufferPointer(start: start, count: count))
    }

    /// For the one holder of these bytes to change them, as when decrypting in place.
    package var unsafeMutableMemory: UnsafeMutableRawBufferPointer {
        UnsafeMutableRawBufferPointer(start: UnsafeMutableRawPointer(mutating: start), count: count)
    }

    @inlinable package static func == (left: Bytes, right: Bytes) -> Bool {
        left.elementsEqual(right)
    }
}
