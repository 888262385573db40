import NighCore
import NighSystem

/// Something whose writes may block. It is used by one worker at a time.
protocol BlockWriter {
    func write(_ bytes: Bytes) throws(NighError)
    func commit() throws(NighError) -> FilePath?
    func discard()
}

/// Writes on a worker, in order, so that the disk overlaps the link.
final class WorkerSink: PayloadSink {
    var onEvent: ((SinkEvent) -> Void)?

    private let lane: AnyHashable
    private let workers: WorkerPool
    /// The lane's alone. Nil once it has been committed or discarded.
    private var writer: (any BlockWriter)?
    /// Lets an abort overtake the writes that are queued.
    private let abortion = Locked<NighError?>(nil)
    private var isFinishing = false

    init(_ writer: any BlockWriter, lane: AnyHashable, workers: WorkerPool) {
        self.writer = writer
        self.lane = lane
        self.workers = workers
    }

    func write(_ bytes: Bytes) {
        enqueue { writer throws(NighError) in
            try writer.write(bytes)
            return .stored(bytes)
        }
    }

    func finish() {
        isFinishing = true
        enqueue { writer throws(NighError) in .finished(path: try writer.commit()?.bytes) }
    }

    func abort(_ error: NighError) {
        guard !isFinishing else { return }
        abortion.withLock { $0 = error }
        enqueue { _ throws(NighError) in throw error }
    }

    private func enqueue(_ step: @escaping (any BlockWriter) throws(NighError) -> SinkEvent) {
        workers.run(on: lane) {
            self.perform(step)
        } then: { event in
            if let event { self.onEvent?(event) }
        }
    }

    private func perform(_ step: (any BlockWriter) throws(NighError) -> SinkEvent) -> SinkEvent? {
        guard let writer = writer.take() else { return nil }
        do throws(NighError) {
            if let error = abortion.withLock({ $0 }) { throw error }
            let event = try step(writer)
            if case .stored = event { self.writer = writer }
            return event
        } catch {
            writer.discard()
            return .failed(error)
        }
    }
}
