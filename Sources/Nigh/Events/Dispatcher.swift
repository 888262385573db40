import Glibc
import NighCore
import NighSystem

/// A mailbox, as the dispatcher sees it.
protocol Deliverable: AnyObject {
    /// Runs the handler on the oldest event. Called with no lock held.
    func deliverNext()
}

/// Runs the handlers of one context: one at a time, in order, and with no lock held.
final class Dispatcher: @unchecked Sendable {
    private let flag: Flag
    private let lock = Lock()
    private let changed = Condition()
    /// One entry for each waiting event.
    private var turns = Queue<any Deliverable>()
    private var isRaised = false
    private var isClosed = false
    /// Whether a caller, or a thread for good, has the job of dispatching.
    private var isTaken = false
    private var thread: NativeThread?
    private var running: (mailbox: any Deliverable, thread: pthread_t)?
    private var finishedTurns: UInt64 = 0
    private var afterTurn: [() -> Void] = []
    private var isExecutorBusy = false

    /// Readable while events wait.
    var fileDescriptor: Int32 { flag.descriptor.raw }

    init() throws(Errno) { flag = try Flag() }

    func schedule(_ mailbox: any Deliverable, times: Int) {
        lock.withLock {
            guard !isClosed else { return }
            for _ in 0..<times { turns.push(mailbox) }
            updateFlag()
        }
    }

    func unschedule(_ mailbox: any Deliverable) {
        lock.withLock {
            turns.removeAll { $0 === mailbox }
            updateFlag()
        }
    }

    func dispatch(timeout: Duration?) throws(NighError) {
        let isIdle = try lock.withLock { () throws(NighError) in
            try take()
            return turns.isEmpty
        }
        defer { lock.withLock { isTaken = false } }
        if isIdle, timeout != .zero { flag.wait(timeout: timeout) }
        deliverWaiting()
    }

    /// Dispatches until closed: on a new thread, or wherever that thread's `executor` puts it.
    func startThread(executor: Context.Executor?) throws(NighError) {
        try lock.withLock { () throws(NighError) in
            try take()
            do throws(Errno) {
                thread = try NativeThread(name: "nigh-events") { self.serve(executor) }
            } catch {
                isTaken = false
                throw NighError(.exhausted, "cannot start the dispatch thread: \(error)")
            }
        }
    }

    /// Runs `action` once the handler that is running now, if it is `mailbox`'s, has returned.
    /// Waits for that, unless this is the handler itself.
    func afterHandler(of mailbox: (any Deliverable)?, _ action: @escaping () -> Void) {
        let isDeferred = lock.withLock {
            guard let running, mailbox == nil || running.mailbox === mailbox else { return false }
            if pthread_equal(running.thread, pthread_self()) != 0 {
                afterTurn.append(action)
                return true
            }
            let turn = finishedTurns
            while finishedTurns == turn { changed.wait(releasing: lock) }
            return false
        }
        if !isDeferred { action() }
    }

    /// Once it returns, no handler starts.
    func close() {
        let thread = lock.withLock {
            isClosed = true
            turns = Queue()
            updateFlag()
            changed.broadcast()
            return self.thread.take()
        }
        afterHandler(of: nil) {}
        thread?.join()
    }

    private func take() throws(NighError) {
        guard !isClosed else { throw Context.closedError }
        guard !isTaken else {
            throw NighError(.busy, "events are already being dispatched; leave them to that caller")
        }
        isTaken = true
    }

    private func serve(_ executor: Context.Executor?) {
        while !lock.withLock({ isClosed }) {
            flag.wait(timeout: nil)
            guard let executor else {
                deliverWaiting()
                continue
            }
            guard lock.withLock({ !isClosed }) else { return }
            lock.withLock { isExecutorBusy = true }
            executor { [self] in
                deliverWaiting()
                lock.withLock {
                    isExecutorBusy = false
                    changed.broadcast()
                }
            }
            lock.withLock { while isExecutorBusy && !isClosed { changed.wait(releasing: lock) } }
        }
    }

    /// Leaves what is posted meanwhile to the next call, so that the host's loop keeps turning.
    private func deliverWaiting() {
        lock.lock()
        defer { lock.unlock() }
        for _ in 0..<turns.count {
            guard let mailbox = turns.pop() else { break }
            running = (mailbox, pthread_self())
            unlocked(mailbox.deliverNext)
            while !afterTurn.isEmpty {
                var action: (() -> Void)? = afterTurn.removeFirst()
                unlocked { action.take()?() }
            }
            running = nil
            finishedTurns += 1
            changed.broadcast()
        }
        updateFlag()
    }

    private func unlocked(_ body: () -> Void) {
        lock.unlock()
        body()
        lock.lock()
    }

    /// A closed dispatcher stays readable, which wakes whoever waits on it.
    private func updateFlag() {
        guard isRaised != (isClosed || !turns.isEmpty) else { return }
        isRaised.toggle()
        if isRaised { flag.raise() } else { flag.lower() }
    }
}
