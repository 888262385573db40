import NighCore

/// A few threads for file I/O, which may block, and for slow cryptography.
package final class WorkerPool: @unchecked Sendable {
    private static let threadLimit = 4

    private let loop: EventLoop
    private let lock = Lock()
    private let workArrived = Condition()
    /// A lane is here from its first job until its last has run.
    private var lanes: [AnyHashable: Queue<() -> Void>] = [:]
    private var runnable = Queue<AnyHashable>()
    private var threads: [NativeThread] = []
    private var lastLane: UInt64 = 0
    private var busyCount = 0
    private var isStopping = false

    /// Starts one thread, so that work can never be left without any. More follow on demand.
    package init(loop: EventLoop) throws(Errno) {
        self.loop = loop
        try lock.withLock { () throws(Errno) in try addThread() }
    }

    /// Runs `work` after the earlier jobs of its lane, and then `completion` under the loop's lock.
    package func run<Output>(
        on lane: AnyHashable, _ work: @escaping () -> Output,
        then completion: @escaping (Output) -> Void
    ) {
        let job = { [loop] in
            let output = work()
            loop.post { completion(output) }
        }
        lock.withLock {
            let isNew = lanes[lane] == nil
            lanes[lane, default: Queue()].push(job)
            guard isNew else { return }
            runnable.push(lane)
            if busyCount + runnable.count > threads.count, threads.count < Self.threadLimit,
                !isStopping
            {
                try? addThread()
            }
            workArrived.signal()
        }
    }

    /// Runs `work` beside all other work.
    package func run(_ work: @escaping () -> Void, then completion: @escaping () -> Void) {
        let lane = lock.withLock {
            lastLane += 1
            return lastLane
        }
        run(on: lane, work, then: completion)
    }

    /// Finishes the work in hand and ends the threads. Call it without the loop's lock.
    package func stop() {
        let running = lock.withLock {
            isStopping = true
            workArrived.broadcast()
            defer { threads = [] }
            return threads
        }
        for thread in running { thread.join() }
    }

    private func addThread() throws(Errno) {
        threads.append(try NativeThread(name: "nigh-worker") { self.work() })
    }

    private func work() {
        lock.lock()
        defer { lock.unlock() }
        while !isStopping || !runnable.isEmpty {
            guard let lane = runnable.pop() else {
                workArrived.wait(releasing: lock)
                continue
            }
            var job = lanes[lane]?.pop()
            busyCount += 1
            lock.unlock()
            job.take()?()
            lock.lock()
            busyCount -= 1
            if lanes[lane]?.isEmpty == false { runnable.push(lane) } else { lanes[lane] = nil }
        }
    }
}
