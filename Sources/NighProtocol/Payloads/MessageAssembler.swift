import NighCore
import NighWire

/// Turns the chunks of bytes payloads into messages. Nearly every message is one chunk, and
/// leaves no state here.
struct MessageAssembler {
    private var partial: [Int64: [UInt8]] = [:]
    private var heldBytes = 0

    func isAssembling(_ wireID: Int64) -> Bool { partial[wireID] != nil }

    @discardableResult
    mutating func drop(_ wireID: Int64) -> [UInt8]? {
        let content = partial.removeValue(forKey: wireID)
        heldBytes -= content?.count ?? 0
        return content
    }

    /// Returns the message once it is whole. One that throws is dropped.
    mutating func receive(_ chunk: PayloadChunk, wireID: Int64, totalSize: Int64?) throws(NighError)
        -> Bytes?
    {
        var content = drop(wireID) ?? []
        if chunk.offset ?? 0 == 0 { content = [] }
        let body = chunk.body ?? Bytes()
        let total = totalSize.flatMap(UInt64.init(exactly:))
        let length = content.count + body.count
        try chunk.check(after: Int64(content.count), total: total)
        guard max(UInt64(length), total ?? 0) <= Limits.frame else {
            throw NighError(.tooLarge, "the peer sent a message of over \(Limits.frame) bytes")
        }
        // The empty last chunk that follows will find nothing here, and be ignored.
        if chunk.isLast || (length > 0 && UInt64(length) == total) {
            return content.isEmpty ? body : Bytes(content + body.array)
        }
        guard partial.count < Limits.openIncomingPayloads,
            heldBytes + length <= Limits.splitMessageBytes
        else { throw NighError(.tooLarge, "the peer has too many unfinished messages") }
        body.withUnsafeBytes { content += $0 }
        partial[wireID] = content
        heldBytes += length
        return nil
    }
}
