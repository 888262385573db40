import NighCore

/// The bytes of the big-endian length before each frame.
let lengthPrefix = 4

/// Cuts a link's byte stream into frames, without copying a large one.
struct FrameReader {
    /// Enough for many small frames, and little for a stranger to pin.
    private static let smallestRead = 16 << 10

    private let pool: BufferPool
    /// Nil while no bytes wait, so that an idle connection holds none.
    private var buffer: Buffer?
    private var unread = 0..<0
    /// The length of the frame in progress with its prefix, once that is known and allowed.
    private var needed = lengthPrefix

    /// How many more bytes the frame in progress needs, at least.
    var missing: Int { needed - unread.count }

    var isEmpty: Bool { unread.isEmpty }

    init(pool: BufferPool) { self.pool = pool }

    /// Reads once. Take every frame with `next` before calling it again.
    mutating func fill(from link: any Link) -> LinkResult {
        let buffer = bufferWithRoom()
        // Stopping just after the next length lets that frame start a buffer of its own.
        let end = min(buffer.capacity, unread.lowerBound + wanted)
        let result = link.read(into: buffer[unread.upperBound..<end])
        if case .moved(let count) = result {
            unread = unread.lowerBound..<unread.upperBound + count
        }
        if unread.isEmpty { self.buffer = nil }
        return result
    }

    mutating func next(atMost limit: Int) throws(ProtocolError) -> Bytes? {
        guard let buffer, unread.count >= lengthPrefix else { return nil }
        let length = UInt32(bigEndian: buffer[unread].loadUnaligned(as: UInt32.self))
        guard length <= limit else {
            throw ProtocolError("the peer sent a frame of \(length) bytes; the limit is \(limit)")
        }
        needed = lengthPrefix + Int(length)
        guard unread.count >= needed else { return nil }
        let frame = Bytes(buffer, unread.prefix(needed).dropFirst(lengthPrefix))
        unread = unread.dropFirst(needed)
        needed = lengthPrefix
        if unread.isEmpty { self.buffer = nil }
        return frame
    }

    private var wanted: Int { max(needed + lengthPrefix, Self.smallestRead) }

    /// Frames already handed out are views of the old buffer, so it is never written over.
    private mutating func bufferWithRoom() -> Buffer {
        if let buffer, unread.lowerBound + needed <= buffer.capacity,
            unread.lowerBound == 0 || unread.count >= lengthPrefix
        {
            return buffer
        }
        let fresh = pool.buffer(atLeast: wanted)
        if let buffer { fresh.memory.copyMemory(from: UnsafeRawBufferPointer(buffer[unread])) }
        buffer = fresh
        unread = 0..<unread.count
        return fresh
    }
}
