import NighCore
import NighWire

/// Frames over one link: in clear at first, then sealed.
final class Channel {
    /// Batches written in one go, before other connections get their turn.
    private static let batchesPerTurn = 4

    let link: any Link
    private(set) var cipher: (any RecordCipher)?
    private(set) var lastRead: Instant
    private(set) var lastWrite: Instant
    /// Why the link can no longer be written. What the peer sent earlier can still be read.
    private(set) var writeFailure: String?
    /// Whether there is more to write as soon as the link allows.
    private(set) var isBacklogged = false

    private let scheduler: Scheduler
    private var reader: FrameReader
    private var writer: FrameWriter
    private var urgent: [OutgoingFrame] = []
    private var hasOpenedRecord = false

    var unsentCount: Int { urgent.count }
    var isFlushed: Bool { writeFailure != nil || (urgent.isEmpty && writer.isIdle) }

    init(link: any Link, scheduler: Scheduler, pool: BufferPool) {
        self.link = link
        self.scheduler = scheduler
        reader = FrameReader(pool: pool)
        writer = FrameWriter(pool: pool)
        lastRead = scheduler.now
        lastWrite = lastRead
    }

    /// Frames queued before this still go out in clear.
    func secure(with cipher: any RecordCipher) { self.cipher = cipher }

    /// Queues a frame ahead of all payloads.
    func send(_ message: EncodedMessage) {
        if writeFailure == nil { urgent.append(outgoing(message)) }
    }

    /// Writes urgent frames, then those of `outbox`, until the link or the turn is used up.
    func pump(_ outbox: Outbox?) throws(ProtocolError) {
        isBacklogged = false
        guard writeFailure == nil else { return }
        for _ in 0..<Self.batchesPerTurn {
            if writer.isIdle {
                let payloads = outbox?.nextBatch(for: link) ?? []
                if urgent.isEmpty && payloads.isEmpty { return }
                try writer.load(urgent + payloads.map(outgoing))
                urgent = []
            }
            switch writer.flush(to: link) {
            case .moved: lastWrite = scheduler.now
            case .wouldBlock: break
            case .ended:
                writeFailure = "the peer closed it"
                return
            case .failed(let cause):
                writeFailure = cause
                return
            }
            guard writer.isIdle else { break }
            outbox?.batchWasWritten()
        }
        isBacklogged = true
    }

    /// Reads once. Take every frame with `nextFrame` afterwards.
    func read() -> LinkResult {
        let result = reader.fill(from: link)
        if case .moved = result { resetSilence() }
        return result
    }

    func resetSilence() { lastRead = scheduler.now }

    func nextFrame() throws(ProtocolError) -> (bytes: Bytes, wasSealed: Bool)? {
        let limit = cipher == nil ? Limits.frameBeforeAcceptance : Limits.frame
        guard let frame = try reader.next(atMost: limit) else { return nil }
        // The peer writes in clear until our acceptance reaches it. Such a frame opens with its
        // version, field 1 as a varint, where a SecureMessage opens with a nested message.
        guard let cipher, hasOpenedRecord || frame.first != 0x08 else { return (frame, false) }
        let plain = try cipher.open(frame)
        hasOpenedRecord = true
        return (plain, true)
    }

    private func outgoing(_ message: EncodedMessage) -> OutgoingFrame {
        cipher.map { .sealed(message, by: $0) } ?? .clear(message)
    }
}
