import NighCore

/// Carries a node's events to the application, and tells the node when that keeps up again.
final class ConnectionEvents: EventSink {
    let mailbox: Mailbox<ConnectionEvent>
    /// Nil once nobody listens.
    private let backlog: Locked<Backlog?>
    private let scheduler: Scheduler
    /// A turn's events cross to the application's core together: one by one, the two cores would
    /// spend their time fighting over the locks.
    private var staged: [ConnectionEvent] = []

    var isBehind: Bool { backlog.withLock { $0?.isBehind ?? false } }
    var isFullOfResults: Bool { backlog.withLock { $0?.isFullOfResults ?? false } }

    init(scheduler: Scheduler, dispatcher: Dispatcher, onCaughtUp: @escaping () -> Void) {
        self.scheduler = scheduler
        let backlog = Locked<Backlog?>(Backlog())
        self.backlog = backlog
        mailbox = Mailbox(dispatcher: dispatcher) { event in
            guard let (latest, hasCaughtUp) = backlog.withLock({ $0?.leave(event) }) else {
                return event
            }
            if hasCaughtUp { onCaughtUp() }
            return latest
        }
    }

    func post(_ event: ConnectionEvent) {
        if staged.isEmpty { scheduler.soon(handOver) }
        staged.append(event)
    }

    private func handOver() {
        let fresh = backlog.withLock { backlog in staged.filter { backlog?.enter($0) == true } }
        staged = []
        mailbox.post(fresh)
    }

    /// From now on events are dropped, and hold nothing back.
    func stopListening() { backlog.withLock { $0 = nil } }
}
