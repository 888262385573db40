import NighCore
import NighSystem

/// Writes to a pipe, socket or terminal. It does so only from the loop's thread, since a closed
/// pipe would raise SIGPIPE on the application's.
final class PolledSink: PayloadSink {
    /// Writes in one go, before other descriptors get their turn.
    private static let writesPerTurn = 64

    var onEvent: ((SinkEvent) -> Void)?

    private var stream: StreamHandle?
    private let scheduler: Scheduler
    private var watch: Watch?
    private var pending = Queue<Bytes>()
    /// How much of the first pending chunk is written.
    private var written = 0
    private var isFinishing = false

    init(_ stream: StreamHandle, loop: EventLoop) throws(Errno) {
        self.stream = stream
        scheduler = loop.scheduler
        watch = try loop.watch(stream.descriptor, for: []) { _ in self.drain() }
    }

    func write(_ bytes: Bytes) {
        pending.push(bytes)
        watch?.interest = .write
    }

    func finish() {
        isFinishing = true
        if pending.isEmpty { end(.finished(path: nil)) }
    }

    func abort(_ error: NighError) { end(.failed(error)) }

    private func drain() {
        for _ in 0..<Self.writesPerTurn {
            guard let stream, let chunk = pending.first else { break }
            do {
                guard let count = try stream.write(chunk.dropping(written)) else { return }
                written += count
            } catch {
                return end(.failed(error))
            }
            guard written == chunk.count else { return }
            written = 0
            _ = pending.pop()
            onEvent?(.stored(chunk))
        }
        guard pending.isEmpty else { return }
        if isFinishing { end(.finished(path: nil)) } else { watch?.interest = [] }
    }

    private func end(_ event: SinkEvent) {
        guard let watch = watch.take() else { return }
        watch.cancel()
        stream = nil
        pending = Queue()
        scheduler.soon { self.onEvent?(event) }
    }
}
