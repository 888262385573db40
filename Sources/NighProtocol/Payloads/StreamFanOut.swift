import NighCore

/// Shares one stream, which can be read only once, among several peers.
///
/// The fastest runs ahead of the slowest by a bounded window. A peer that keeps the window full
/// and lags for too long loses the stream, so that it cannot hold up the others.
final class StreamFanOut {
    private final class Branch: PayloadSource {
        var onReady: (() -> Void)?
        let attributes: FileAttributes? = nil
        var trunk: StreamFanOut?
        var backlog = Queue<(bytes: Bytes, readAt: Instant)>()
        var backlogSize = 0
        var ending: SourceResult?
        var isWaiting = false

        func next() -> SourceResult {
            if backlog.isEmpty && ending == nil { trunk?.advance() }
            isWaiting = backlog.isEmpty && ending == nil
            guard let block = backlog.pop()?.bytes else { return ending ?? .wait }
            let wasFull = backlogSize >= Limits.streamWindow
            backlogSize -= StreamFanOut.cost(of: block)
            if wasFull { trunk?.wakeAll() }
            return .data(block)
        }

        func close() {
            onReady = nil
            backlog = Queue()
            trunk.take()?.remove(self)
        }
    }

    private let source: any PayloadSource
    private let scheduler: Scheduler
    private var branches: [Branch] = []
    private var alarm: Alarm?

    static func split(_ source: any PayloadSource, into count: Int, on scheduler: Scheduler)
        -> [any PayloadSource]
    {
        count == 1 ? [source] : StreamFanOut(source, count: count, scheduler: scheduler).branches
    }

    private init(_ source: any PayloadSource, count: Int, scheduler: Scheduler) {
        self.source = source
        self.scheduler = scheduler
        branches = (0..<count).map { _ in Branch() }
        for branch in branches { branch.trunk = self }
        alarm = Alarm(on: scheduler) { self.wakeAll() }
        source.onReady = { self.wakeAll() }
    }

    private static func cost(of block: Bytes) -> Int { block.footprint + 64 }

    private func advance() {
        for branch in branches where branch.backlogSize >= Limits.streamWindow {
            guard let oldest = branch.backlog.first else { continue }
            let deadline = oldest.readAt + Limits.streamLag
            guard deadline <= scheduler.now else { return alarm?.set(deadline) ?? () }
            drop(branch)
        }
        let result = source.next()
        for branch in branches {
            switch result {
            case .wait: return
            case .end, .failed: branch.ending = result
            case .data(let block):
                branch.backlog.push((block, scheduler.now))
                branch.backlogSize += Self.cost(of: block)
            }
        }
        wakeAll()
    }

    private func drop(_ branch: Branch) {
        branch.ending = .failed(
            NighError(
                .timedOut,
                "the peer fell \(Limits.streamLag.spoken) behind the stream's other receivers; "
                    + "send it a stream of its own"))
        let wake = branch.onReady
        branch.close()
        if let wake { scheduler.soon(wake) }
    }

    private func remove(_ branch: Branch) {
        branches.removeAll { $0 === branch }
        guard branches.isEmpty else { return wakeAll() }
        alarm.take()?.cancel()
        source.close()
    }

    /// Waking a branch that is busy would have it read on, and wake the others, without end.
    private func wakeAll() {
        scheduler.soon { for branch in self.branches where branch.isWaiting { branch.onReady?() } }
    }
}
