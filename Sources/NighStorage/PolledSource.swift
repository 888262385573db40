import NighCore
import NighSystem

/// Reads a pipe, socket or terminal on the loop, only as fast as the link takes it.
final class PolledSource: PayloadSource {
    var onReady: (() -> Void)?
    let attributes: FileAttributes? = nil

    private var stream: StreamHandle?
    private let pool: BufferPool
    private var watch: Watch?

    init(_ stream: StreamHandle, loop: EventLoop, pool: BufferPool) throws(Errno) {
        self.stream = stream
        self.pool = pool
        watch = try loop.watch(stream.descriptor, for: []) { _ in
            self.watch?.interest = []
            self.onReady?()
        }
    }

    func next() -> SourceResult {
        guard let stream, let watch, watch.interest.isEmpty else { return .wait }
        do {
            if let bytes = try stream.read(from: pool) {
                return bytes.isEmpty ? .end : .data(bytes)
            }
            watch.interest = .read
            return .wait
        } catch {
            return .failed(error)
        }
    }

    func close() {
        onReady = nil
        watch.take()?.cancel()
        stream = nil
    }
}
