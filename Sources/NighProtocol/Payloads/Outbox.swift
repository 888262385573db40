import NighCore
import NighWire

/// The payloads on their way to one peer, and whose turn it is.
///
/// Each batch takes waiting messages first, then a chunk's worth of the files and streams. Files
/// go one after another, and share that turn with every open stream.
final class Outbox {
    /// How far a payload has got once a batch is written.
    struct Mark {
        fileprivate let payload: OutgoingPayload
        fileprivate let offset: Int64
        fileprivate let isLast: Bool
    }

    /// The most message bytes that go ahead of a file's next chunk.
    private static let messagesPerBatch = 64 << 10

    private let line: PeerLine
    private let peerIsNigh: Bool
    private var budget = SendBudget()
    private var payloads: [PayloadID: OutgoingPayload] = [:]
    // Ended payloads stay in these queues until they reach the front.
    private var messages = Queue<OutgoingPayload>()
    private var waitingFiles = Queue<OutgoingPayload>()
    private var rotation = Queue<OutgoingPayload>()
    private var currentFile: OutgoingPayload?
    private(set) var isOpen = true

    var isEmpty: Bool { payloads.isEmpty }

    init(line: PeerLine, peerIsNigh: Bool) {
        self.line = line
        self.peerIsNigh = peerIsNigh
    }

    func admits(_ shape: PayloadShape) -> Bool { budget.admits(shape) }

    func enqueue(
        _ id: PayloadID, _ shape: PayloadShape, message: Bytes, source: (any PayloadSource)?
    ) {
        let payload = OutgoingPayload(id: id, shape: shape, message: message, source: source)
        source?.onReady = line.wake
        budget.charge(shape)
        payloads[id] = payload
        switch shape {
        case .message: messages.push(payload)
        case .file: waitingFiles.push(payload)
        case .stream: rotation.push(payload)
        }
        line.noteQueued()
    }

    /// Returns whether the payload is here.
    func cancel(_ id: PayloadID) -> Bool {
        guard let payload = payloads[id] else { return false }
        abort(payload, NighError(.canceled, "this side canceled the payload"))
        return true
    }

    func peerEnded(_ wireID: Int64, _ failure: NighError) {
        let id = PayloadID(rawValue: UInt64(truncatingIfNeeded: wireID))
        guard let payload = payloads[id] else {
            line.environment.onStrayAbort?(line.peer.id, wireID, failure)
            return line.environment.log(
                .info, "payload \(wireID) had already ended here when word came that \(failure)")
        }
        end(payload, failure)
    }

    /// Takes nothing new, and fails the files and streams that are not already on their way whole.
    func keepOnlyMessages(because error: NighError) {
        isOpen = false
        for payload in inOrder where payload.shape.kind != .bytes && !payload.isFullyChunked {
            end(payload, error)
        }
    }

    func close(because error: NighError) {
        isOpen = false
        for payload in inOrder { end(payload, error) }
    }

    // MARK: Batches

    func fill(_ batch: inout Batch, for link: any Link) {
        var size = 0
        // Nothing overtakes a batch, and Bluetooth would be busy with a full one for seconds.
        let messageRoom = link.medium == .lan ? Self.messagesPerBatch : link.chunkSize
        while size < messageRoom, let message = messages.pop() {
            // Google's receivers keep only the first chunk of a message, so it is never split.
            while let length = addChunk(of: message, atMost: .max, to: &batch) { size += length }
        }

        advanceFiles()
        guard !rotation.isEmpty else { return }
        let chunkSize = link.chunkSize
        var idleTurns = 0
        size = 0
        while size < chunkSize, idleTurns < rotation.count, let payload = rotation.pop() {
            let length = addChunk(of: payload, atMost: chunkSize, to: &batch)
            size += length ?? 0
            if payload.isEnded || payload.isFullyChunked {
                idleTurns = 0
                advanceFiles()
            } else {
                idleTurns = length == nil ? idleTurns + 1 : 0
                rotation.push(payload)
            }
        }
    }

    func wasWritten(_ marks: [Mark]) {
        for mark in marks where !mark.payload.isEnded {
            let payload = mark.payload
            payload.written = UInt64(mark.offset)
            if mark.isLast {
                end(payload, nil)
            } else {
                let progress = PayloadProgress(
                    id: payload.id, done: payload.written, total: payload.total, isIncoming: false)
                line.report(progress, lastReport: &payload.lastReport)
            }
        }
    }

    /// Returns the length of the frame that it added, if it added one.
    private func addChunk(
        of payload: OutgoingPayload, atMost chunkSize: Int, to batch: inout Batch
    ) -> Int? {
        guard !payload.isEnded, !payload.isFullyChunked else { return nil }
        switch payload.nextChunk(atMost: chunkSize, endsWithData: peerIsNigh) {
        case .wait:
            return nil
        case .failed(let error):
            // Behind its own chunks: ahead of them, the peer would not know what it ends.
            if payload.hasStarted || line.environment.settings.carriesShares {
                batch.sealed.append(
                    Frame.abort(payload.header, offset: payload.offset, because: error).encoded)
            }
            end(payload, error)
            return nil
        case .frame(let frame):
            let encoded = frame.encoded
            batch.sealed.append(encoded)
            if batch.marks.last?.payload === payload { batch.marks.removeLast() }
            batch.marks.append(
                Mark(payload: payload, offset: payload.offset, isLast: payload.isFullyChunked))
            return encoded.count
        }
    }

    private func advanceFiles() {
        while currentFile.map({ $0.isEnded || $0.isFullyChunked }) ?? true {
            currentFile = waitingFiles.pop()
            guard let currentFile else { return }
            if !currentFile.isEnded { rotation.push(currentFile) }
        }
    }

    // MARK: Ending

    private var inOrder: [OutgoingPayload] {
        payloads.values.sorted { $0.id.rawValue < $1.id.rawValue }
    }

    private func abort(_ payload: OutgoingPayload, _ error: NighError) {
        guard !payload.isFullyChunked else { return }
        if payload.hasStarted {
            line.send(.abort(payload.header, offset: payload.offset, because: error))
        }
        end(payload, error)
    }

    private func end(_ payload: OutgoingPayload, _ error: NighError?) {
        guard payloads.removeValue(forKey: payload.id) != nil else { return }
        payload.end()
        let result = PayloadResult(
            id: payload.id, kind: payload.shape.kind, done: payload.written, error: error)
        line.post(.sent(line.peer, result))
        if budget.release(payload.shape), isOpen { line.post(.ready(line.peer)) }
        guard error != nil else { return }
        // Sending and canceling over a stalled link must not pile up ended payloads.
        if messages.count + waitingFiles.count + rotation.count > 2 * payloads.count + 64 {
            messages.removeAll(where: \.isEnded)
            waitingFiles.removeAll(where: \.isEnded)
            rotation.removeAll(where: \.isEnded)
        }
        line.wake()
    }
}
