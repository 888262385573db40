import NighCore

/// The application's code for one object's events.
package struct Handler<Event> {
    let handle: (Event) -> Void
    /// Runs once, after the last call of `handle`.
    let release: () -> Void

    package init(handle: @escaping (Event) -> Void, release: @escaping () -> Void = {}) {
        self.handle = handle
        self.release = release
    }
}

/// The events of one object, waiting for its handler.
final class Mailbox<Event>: Deliverable, @unchecked Sendable {
    private struct Contents {
        var events = Queue<Event>()
        var handler: Handler<Event>?
        var isClosed = false
    }

    private let dispatcher: Dispatcher
    private let contents = Locked(Contents())
    /// A method would be called through a protocol, and so stay generic and several times slower.
    private let deliver: () -> Void

    var count: Int { contents.withLock { $0.events.count } }
    var isClosed: Bool { contents.withLock { $0.isClosed } }

    /// `onDeparture` sees each event as it leaves, and may bring it up to date.
    init(dispatcher: Dispatcher, onDeparture: @escaping (Event) -> Event = { $0 }) {
        self.dispatcher = dispatcher
        deliver = { [contents] in
            let (event, handler) = contents.withLock { ($0.events.pop(), $0.handler) }
            guard let event = event.map(onDeparture) else { return }
            handler?.handle(event)
        }
    }

    func post(_ events: [Event]) {
        let isOpen = contents.withLock {
            if !$0.isClosed { for event in events { $0.events.push(event) } }
            return !$0.isClosed
        }
        if isOpen { dispatcher.schedule(self, times: events.count) }
    }

    /// Returns false, and leaves `handler` alone, if the mailbox is closed.
    func setHandler(_ handler: Handler<Event>) -> Bool {
        var swapped: Handler<Event>? = handler
        let isOpen = contents.withLock {
            if !$0.isClosed { swap(&$0.handler, &swapped) }
            return !$0.isClosed
        }
        if isOpen, let swapped { dispatcher.afterHandler(of: self, swapped.release) }
        return isOpen
    }

    /// Drops the waiting events. Once it returns, the handler does not start again.
    func close() {
        let handler = contents.withLock {
            $0.isClosed = true
            $0.events = Queue()
            return $0.handler.take()
        }
        dispatcher.unschedule(self)
        dispatcher.afterHandler(of: self) { handler?.release() }
    }

    func deliverNext() { deliver() }
}
