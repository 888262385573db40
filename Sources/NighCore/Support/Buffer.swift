/// Uninitialised memory that one party fills and then shares as `Bytes`.
@usableFromInline
package final class Buffer: @unchecked Sendable {
    @usableFromInline package let memory: UnsafeMutableRawBufferPointer
    private let pool: BufferPool?

    @inlinable package var capacity: Int { memory.count }

    package convenience init(capacity: Int) {
        self.init(.allocate(byteCount: capacity, alignment: 16), returningTo: nil)
    }

    fileprivate init(_ memory: UnsafeMutableRawBufferPointer, returningTo pool: BufferPool?) {
        self.memory = memory
        self.pool = pool
    }

    deinit {
        if pool?.takeBack(memory) != true { memory.deallocate() }
    }

    @inlinable package subscript(range: Range<Int>) -> UnsafeMutableRawBufferPointer {
        precondition(range.lowerBound >= 0 && range.upperBound <= capacity)
        return UnsafeMutableRawBufferPointer(rebasing: memory[range])
    }
}

/// Reuses large buffers, which malloc would hand back to the kernel and fault in again.
package final class BufferPool: Sendable {
    private static let smallestPooled = 32 << 10
    /// Room for the framing around a chunk whose size is a power of two.
    private static let slack = 8 << 10
    private static let spareLimit = 8 << 20

    private struct Spares {
        var bySize: [Int: [UnsafeMutableRawBufferPointer]] = [:]
        var total = 0
    }

    private let spares = Locked(Spares())

    package init() {}

    deinit {
        spares.withLock { for memory in $0.bySize.values.joined() { memory.deallocate() } }
    }

    package func buffer(atLeast capacity: Int) -> Buffer {
        guard capacity >= Self.smallestPooled else { return Buffer(capacity: capacity) }
        var size = Self.smallestPooled
        while size + Self.slack < capacity { size *= 2 }
        size += Self.slack
        let spare = spares.withLock { spares in
            let memory = spares.bySize[size]?.popLast()
            spares.total -= memory?.count ?? 0
            return memory
        }
        return Buffer(spare ?? .allocate(byteCount: size, alignment: 16), returningTo: self)
    }

    fileprivate func takeBack(_ memory: UnsafeMutableRawBufferPointer) -> Bool {
        spares.withLock { spares in
            guard spares.total + memory.count <= Self.spareLimit else { return false }
            spares.bySize[memory.count, default: []].append(memory)
            spares.total += memory.count
            return true
        }
    }
}
