import NighCore
import NighWire

/// A connection's byte stream as BLE socket packets, whatever carries them.
///
/// Each frame goes out as one packet with its length, as Google's newer reader needs. Packets
/// come in as a stream, in pieces of any size, so a long one is never held whole.
package final class PacketSocket {
    /// How much may wait to be read. A peer that minds acknowledgements stays within the window
    /// and two of the longest frames.
    package static let unreadLimit = 3 << 20
    private static let controlLimit = 512
    /// Whatever is queued here cannot be overtaken by a keep-alive.
    private static let unsentLimit = 512
    private static let frameHeaderLength = ServiceHash.length + 4

    /// For a server, whether the client has named the service. A client has nothing to wait for.
    package private(set) var isIntroduced: Bool
    /// The peer has said that no more will come.
    package private(set) var hasEnded = false

    private let service: ServiceHash
    private var introduction: [UInt8]?
    private var unsent = Queue<[UInt8]>()
    private var unsentCount = 0
    /// The packet that `write` is filling.
    private var unfinished: [UInt8]
    private var awaited = Receipts.Awaited()

    /// The start of the packet that is arriving, or all of it if it is a control packet.
    private var head: [UInt8] = []
    private var bodyCount = 0
    private var inbox: [UInt8] = []
    private var inboxStart = 0
    private var readCount = 0
    private var isDiscarding = false
    private var owed: Receipts.Owed

    package init(service: ServiceHash, isClient: Bool, receipts: Receipts.Policy) {
        self.service = service
        isIntroduced = isClient
        introduction = isClient ? SocketControlFrame(.introduction, service: service).packet : nil
        unfinished = service.bytes
        owed = Receipts.Owed(receipts)
    }

    // MARK: The connection's side

    package var canWrite: Bool { unsentCount < Self.unsentLimit }
    package var isFlushed: Bool { unsent.isEmpty && introduction == nil }
    package var unreadCount: Int { inbox.count - inboxStart }

    /// Takes frames, each after its length, and returns how many bytes it took.
    package func write(_ bytes: UnsafeRawBufferPointer) -> Int {
        var taken = 0
        while canWrite, taken < bytes.count {
            let count = min(missingCount, bytes.count - taken)
            unfinished += UnsafeRawBufferPointer(rebasing: bytes[taken..<taken + count])
            taken += count
            guard missingCount == 0 else { continue }
            unsentCount += unfinished.count
            unsent.push(unfinished)
            unfinished = service.bytes
        }
        return taken
    }

    package func read(into buffer: UnsafeMutableRawBufferPointer) -> Int {
        let count = min(buffer.count, unreadCount)
        inbox[inboxStart..<inboxStart + count].withUnsafeBytes(buffer.copyMemory)
        consume(count)
        return count
    }

    /// Nobody reads any more, and the peer must not wait for that.
    package func discardInput() {
        isDiscarding = true
        consume(unreadCount)
    }

    private var missingCount: Int {
        guard unfinished.count >= Self.frameHeaderLength else {
            return Self.frameHeaderLength - unfinished.count
        }
        let prefix = unfinished[ServiceHash.length..<Self.frameHeaderLength]
        return Self.frameHeaderLength + prefix.reduce(0) { $0 << 8 | Int($1) } - unfinished.count
    }

    private func consume(_ count: Int) {
        inboxStart += count
        readCount += count
        guard inboxStart >= unreadCount else { return }
        inbox = Array(inbox[inboxStart...])
        inboxStart = 0
    }

    // MARK: The carrier's side

    var pacedChunkSize: Int { awaited.pace.chunkSize }

    /// Call it after packets have come.
    package func measureSpeed(now: Instant) { awaited.pace.measure(now: now) }

    func nextPacket() -> [UInt8]? {
        if let introduction = introduction.take() { return introduction }
        if let size = owed.next(read: readCount, unread: unreadCount) {
            return SocketControlFrame(.acknowledgement, service: service, size: size).packet
        }
        guard awaited.allowsSending(arrived: bodyCount), let packet = unsent.pop() else {
            return nil
        }
        unsentCount -= packet.count
        awaited.add(packet.count)
        return packet
    }

    func receive(_ piece: Bytes, endsPacket: Bool) throws(WireError) {
        guard !hasEnded else { return }
        let wanted = max(ServiceHash.length - head.count, 0)
        head += piece.taking(wanted).array
        guard head.count >= ServiceHash.length else {
            if endsPacket { throw .truncated }
            return
        }
        if head.starts(with: SocketControlFrame.prefix) {
            try receiveControl(piece.dropping(wanted), endsPacket: endsPacket)
        } else {
            try receiveData(piece.dropping(wanted), endsPacket: endsPacket)
        }
        if endsPacket { (head, bodyCount) = ([], 0) }
    }

    private func receiveData(_ piece: Bytes, endsPacket: Bool) throws(WireError) {
        guard isIntroduced else { throw .missing("introduction") }
        guard head == service.bytes else { throw .malformed("service hash") }
        piece.withUnsafeBytes { inbox += $0 }
        bodyCount += piece.count
        if endsPacket { owed.add(head.count + bodyCount, endingAt: readCount + unreadCount) }
        if isDiscarding { consume(unreadCount) }
    }

    private func receiveControl(_ piece: Bytes, endsPacket: Bool) throws(WireError) {
        guard head.count + piece.count <= Self.controlLimit else {
            throw .malformed("control frame")
        }
        head += piece.array
        guard endsPacket else { return }
        let frame = try SocketControlFrame(decoding: Bytes(head).dropping(ServiceHash.length))
        // A kind that is newer than this code does no harm.
        guard let kind = frame.kind else { return }
        guard let body = frame.body, body.service?.array == service.bytes else {
            throw .malformed("service hash")
        }
        switch kind {
        case .introduction:
            guard body.number == SocketControlFrame.socketVersion else {
                throw .malformed("socket version")
            }
            isIntroduced = true
        case .disconnection: hasEnded = true
        case .acknowledgement: awaited.settle(body.number ?? 0)
        }
    }
}

/// Carries a `PacketSocket` in datagrams: L2CAP's SDUs, or GATT's writes and indications.
package protocol SocketSession: AnyObject {
    var socket: PacketSocket { get }
    /// Whether the handshake is over, so that the socket can be used.
    var isOpen: Bool { get }
    /// Whether the peer has closed it.
    var hasEnded: Bool { get }
    /// Whether all that was written has been handed out by `nextDatagram`.
    var isFlushed: Bool { get }
    /// How much payload suits one frame.
    var chunkSize: Int { get }

    /// After an error, only `close` and `nextDatagram` may be called.
    func receive(_ datagram: Bytes) throws(WireError)
    func nextDatagram() -> [UInt8]?
    /// Drops what is unsent. `nextDatagram` may still have a last word for the peer.
    func close()
}
