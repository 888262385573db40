/// The means to end a call, an export or a subscription. Dropping it ends nothing.
package final class Registration {
    private var action: (() -> Void)?

    package init(onCancel action: @escaping () -> Void = {}) { self.action = action }

    /// No callback follows. Calling it twice is harmless.
    package func cancel() { action.take()?() }
}

/// Callbacks in the order of their coming. Any of them may add or cancel another.
package final class Observers<Event> {
    private final class Entry {
        var handler: ((Event) -> Void)?

        init(_ handler: @escaping (Event) -> Void) { self.handler = handler }
    }

    private var entries: [Entry] = []

    package init() {}

    package var isEmpty: Bool { entries.isEmpty }

    package func add(_ handler: @escaping (Event) -> Void) -> Registration {
        let entry = Entry(handler)
        entries.append(entry)
        return Registration { [weak self] in
            entry.handler = nil
            self?.entries.removeAll { $0 === entry }
        }
    }

    package func tell(_ event: Event) {
        for entry in entries { entry.handler?(event) }
    }

    /// Tells the present observers, and forgets them.
    package func tellOnce(_ event: Event) {
        let told = entries
        entries = []
        for entry in told { entry.handler.take()?(event) }
    }

    package func removeAll() {
        for entry in entries { entry.handler = nil }
        entries = []
    }
}
