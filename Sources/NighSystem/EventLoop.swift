import CLinux
import Glibc
import NighCore

/// One epoll thread and the lock under which the whole engine runs.
///
/// Other threads enter with `sync`. Nothing blocks or runs host code under the lock.
@usableFromInline
package final class EventLoop: @unchecked Sendable {
    private static let timerKey: UInt64 = 0
    private static let wakeKey: UInt64 = 1

    package let scheduler = Scheduler(clock: {
        var time = timespec()
        clock_gettime(CLOCK_BOOTTIME, &time)
        return Instant(nanoseconds: Int64(time.tv_sec) * 1_000_000_000 + Int64(time.tv_nsec))
    })

    private let lock = Lock()
    /// Held while waiting for `lock`, so that a busy loop cannot take it again ahead of a caller.
    private let turnstile = Lock()
    private let epoll: Descriptor
    private let timer: Descriptor
    private let wakeFlag: Flag
    private let posted = Locked<[() -> Void]>([])
    private var isStopping = false
    private var timerDeadline: Instant?
    private var watches: [UInt64: Watch] = [:]
    private var lastKey = wakeKey
    private var thread: NativeThread?

    /// Starts the thread, which keeps the loop alive until `stop`.
    package init() throws(Errno) {
        epoll = try Descriptor { epoll_create1(Int32(EPOLL_CLOEXEC)) }
        timer = try Descriptor { timerfd_create(CLOCK_BOOTTIME, Int32(TFD_CLOEXEC | TFD_NONBLOCK)) }
        wakeFlag = try Flag()
        try control(EPOLL_CTL_ADD, timer, key: Self.timerKey, .read)
        try control(EPOLL_CTL_ADD, wakeFlag.descriptor, key: Self.wakeKey, .read)
        thread = try NativeThread(name: "nigh-loop") { self.run() }
    }

    /// Runs `body` under the lock, and then whatever it scheduled with `soon`.
    @inlinable package func sync<Value, Failure>(_ body: () throws(Failure) -> Value)
        throws(Failure) -> Value
    {
        enter()
        defer { leave() }
        return try body()
    }

    @usableFromInline func enter() { turnstile.withLock { lock.lock() } }

    @usableFromInline func leave() {
        scheduler.runTasks()
        armTimer()
        lock.unlock()
        if posted.withLock({ !$0.isEmpty }) { wakeFlag.raise() }
    }

    /// Runs `task` under the lock, after those posted before it, and never waits for that: at once
    /// if the lock is free, and otherwise on the loop's thread. A worker that waited would leave
    /// its core idle and pay for two switches.
    package func post(_ task: @escaping () -> Void) {
        let isEntered = posted.withLock { posted in
            posted.append(task)
            guard turnstile.tryLock() else { return false }
            defer { turnstile.unlock() }
            return lock.tryLock()
        }
        guard isEntered else { return }
        runPosted()
        leave()
    }

    private func runPosted() {
        var tasks: [() -> Void] = []
        posted.withLock { swap(&$0, &tasks) }
        for task in tasks { task() }
    }

    /// Ends the thread and drops every watch and alarm. Call it once, without the lock.
    package func stop() {
        sync { isStopping = true }
        wakeFlag.raise()
        thread.take()?.join()
        sync {
            runPosted()
            scheduler.runTasks()
            for watch in watches.values { watch.cancel() }
            scheduler.reset()
        }
    }

    /// Calls `handler` while `descriptor` is ready. The loop keeps both until the watch is
    /// canceled. Throws EPERM for what cannot be polled, such as a regular file.
    package func watch(
        _ descriptor: Descriptor, for interest: Readiness, handler: @escaping (Readiness) -> Void
    ) throws(Errno) -> Watch {
        lastKey += 1
        try control(EPOLL_CTL_ADD, descriptor, key: lastKey, interest)
        let watch = Watch(self, descriptor, key: lastKey, interest: interest, handler: handler)
        watches[lastKey] = watch
        return watch
    }

    private func run() {
        var events = [epoll_event](repeating: epoll_event(), count: 64)
        while true {
            let count = epoll_wait(epoll.raw, &events, Int32(events.count), -1)
            // Only a host that closed our descriptor gets here; spinning would not help it.
            if count < 0 && errno != EINTR { return }
            for event in events.prefix(Int(max(count, 0))) {
                let isDone = sync {
                    handle(event)
                    runPosted()
                    return isStopping
                }
                if isDone { return }
            }
        }
    }

    private func handle(_ event: epoll_event) {
        guard event.data.u64 != Self.wakeKey else { return wakeFlag.lower() }
        guard event.data.u64 != Self.timerKey else {
            var expirations: UInt64 = 0
            _ = read(timer.raw, &expirations, MemoryLayout<UInt64>.size)
            timerDeadline = nil
            return scheduler.runDueAlarms()
        }
        let broken = EPOLLERR.rawValue | EPOLLHUP.rawValue
        var ready = Readiness(rawValue: 0)  // An empty literal is built by generic code.
        if event.events & (EPOLLIN.rawValue | broken) != 0 { ready.insert(.read) }
        if event.events & (EPOLLOUT.rawValue | broken) != 0 { ready.insert(.write) }
        watches[event.data.u64]?.fire(ready)
    }

    private func armTimer() {
        let deadline = scheduler.nextDeadline
        guard deadline != timerDeadline else { return }
        timerDeadline = deadline
        // Zero disarms the timer.
        let nanoseconds = deadline.map { max($0.nanoseconds, 1) } ?? 0
        var setting = itimerspec()
        setting.it_value.tv_sec = .init(clamping: nanoseconds / 1_000_000_000)
        setting.it_value.tv_nsec = .init(nanoseconds % 1_000_000_000)
        timerfd_settime(timer.raw, Int32(TFD_TIMER_ABSTIME), &setting, nil)
    }

    fileprivate func control(
        _ operation: Int32, _ descriptor: Descriptor, key: UInt64, _ interest: Readiness
    ) throws(Errno) {
        var event = epoll_event()
        event.data.u64 = key
        if interest.contains(.read) { event.events |= EPOLLIN.rawValue }
        if interest.contains(.write) { event.events |= EPOLLOUT.rawValue }
        // epoll reports a hang-up even when asked for nothing, and would do so without end.
        if interest.isEmpty { event.events = EPOLLONESHOT.rawValue }
        try systemCall { epoll_ctl(epoll.raw, operation, descriptor.raw, &event) }
    }

    fileprivate func forget(_ key: UInt64) { watches[key] = nil }
}

/// The loop's interest in one descriptor. Use it only under the loop's lock.
package final class Watch {
    private let loop: EventLoop
    private let key: UInt64
    private var target: (descriptor: Descriptor, handler: (Readiness) -> Void)?

    package var interest: Readiness {
        didSet {
            guard interest != oldValue, let target else { return }
            // Changing a registered descriptor allocates nothing, so it cannot fail.
            try? loop.control(EPOLL_CTL_MOD, target.descriptor, key: key, interest)
        }
    }

    fileprivate init(
        _ loop: EventLoop, _ descriptor: Descriptor, key: UInt64, interest: Readiness,
        handler: @escaping (Readiness) -> Void
    ) {
        self.loop = loop
        self.key = key
        self.interest = interest
        target = (descriptor, handler)
    }

    /// Lets go of the descriptor and the handler, which is not called again.
    package func cancel() {
        guard let target = target.take() else { return }
        try? loop.control(EPOLL_CTL_DEL, target.descriptor, key: key, [])
        loop.forget(key)
    }

    fileprivate func fire(_ ready: Readiness) {
        let wanted = ready.intersection(interest)
        if !wanted.isEmpty { target?.handler(wanted) }
    }
}
