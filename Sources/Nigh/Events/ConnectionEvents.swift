import NighCore

/// Carries a node's events to the application, and tells the node when that keeps up again.
final class ConnectionEvents: EventSink {
    let mailbox: Mailbox<ConnectionEvent>
    /// Nil once nobody listens.
    private let backlog: Locked<Backlog?>

    var isBehind: Bool { backlog.withLock { $0?.isBehind ?? false } }
    var isFullOfResults: Bool { backlog.withLock { $0?.isFullOfResults ?? false } }

    init(dispatcher: Dispatcher, onCaughtUp: @escaping () -> Void) {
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
        if backlog.withLock({ $0?.enter(event) }) == true { mailbox.post(event) }
    }

    /// From now on events are dropped, and hold nothing back.
    func stopListening() { backlog.withLock { $0 = nil } }
}
