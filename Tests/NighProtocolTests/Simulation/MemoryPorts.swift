import NighCore

/// A file, or a stream that a test feeds.
final class MemorySource: PayloadSource {
    var onReady: (() -> Void)?
    private(set) var attributes: FileAttributes?
    private(set) var isClosed = false
    private var results = Queue<SourceResult>()

    init(size: Int64? = nil) {
        attributes = size.map { FileAttributes(size: $0, modifiedMilliseconds: 1_700_000_000_123) }
    }

    convenience init(file content: Bytes) {
        self.init(size: Int64(content.count))
        feed(content)
        supply(.end)
    }

    func feed(_ content: Bytes) {
        for start in stride(from: 0, to: content.count, by: 64 << 10) {
            supply(
                .data(
                    content.dropping(start).taking(64 << 10).withUnsafeBytes(Bytes.init(copying:))))
        }
    }

    func supply(_ result: SourceResult) {
        results.push(result)
        onReady?()
    }

    func next() -> SourceResult { results.pop() ?? .wait }

    func close() {
        isClosed = true
        onReady = nil
    }
}

/// Keeps what it is given, unless a test stalls it.
final class MemorySink: PayloadSink {
    var onEvent: ((SinkEvent) -> Void)?
    private(set) var content: [UInt8] = []
    var isStalled = false { didSet { flush() } }
    private var pending = Queue<SinkEvent>()
    private let scheduler: Scheduler

    init(on scheduler: Scheduler) { self.scheduler = scheduler }

    func write(_ bytes: Bytes) {
        content += bytes.array
        pending.push(.stored(bytes))
        flush()
    }

    func finish() {
        pending.push(.finished(path: nil))
        flush()
    }

    func abort(_ error: NighError) {
        pending = Queue()
        scheduler.soon { self.onEvent?(.failed(error)) }
    }

    private func flush() {
        scheduler.soon { [self] in
            while !isStalled, let event = pending.pop() { onEvent?(event) }
        }
    }
}

/// Bytes in which a shifted, lost or repeated chunk shows.
func sample(_ count: Int) -> Bytes {
    let period = (0..<251).map(UInt8.init)
    var bytes: [UInt8] = []
    while bytes.count < count { bytes += period }
    return Bytes(bytes).taking(count)
}
