import NighCore
import NighGATT
import NighPeripheral

/// Carries a peripheral's events to the application, and bounds how many a central can cause.
///
/// It holds them until `start`, so that none is missed before there is a delegate.
final class PeripheralEvents: PeripheralEventSink, @unchecked Sendable {
    private struct Subscription: Hashable {
        let central: CentralID
        let characteristic: AttributeID
    }

    private static let limit = 16384

    let mailbox: Mailbox<PeripheralEvent>
    /// The weight of the events that have not been delivered.
    private let waiting: Locked<Int>
    /// Nil once started.
    private var early: [PeripheralEvent]? = []
    /// For each pause, the events that came before the next.
    private var paused: [[PeripheralEvent]] = []
    /// Subscriptions that began while the application was behind. It hears of neither end.
    private var untold = Set<Subscription>()
    private var isSkipping = false

    var isBehind: Bool { waiting.withLock { $0 >= Self.limit } }

    init(dispatcher: Dispatcher) {
        let waiting = Locked(0)
        self.waiting = waiting
        mailbox = Mailbox(dispatcher: dispatcher) { event in
            waiting.withLock { $0 -= Self.weight(of: event) }
            return event
        }
    }

    func post(_ event: PeripheralEvent) {
        if case .subscribed(let central, let characteristic) = event {
            let wasSkipping = isSkipping
            isSkipping = isBehind
            if isSkipping {
                untold.insert(Subscription(central: central.id, characteristic: characteristic.id))
                let message =
                    "new subscriptions are not being reported, because too many events wait; "
                    + "handle events faster, and ask for the subscribed centrals"
                if !wasSkipping { post(.failed(NighError(.full, message))) }
                return
            }
        } else if case .unsubscribed(let central, let characteristic) = event {
            let subscription = Subscription(central: central.id, characteristic: characteristic.id)
            guard untold.remove(subscription) == nil else { return }
        }
        waiting.withLock { $0 += Self.weight(of: event) }
        if paused.isEmpty { pass([event]) } else { paused[paused.count - 1].append(event) }
    }

    /// Only the first call does anything.
    func start() { if let events = early.take() { mailbox.post(events) } }

    func pause() { paused.append([]) }

    func resume() { pass(paused.removeFirst()) }

    private func pass(_ events: [PeripheralEvent]) {
        if early == nil { mailbox.post(events) } else { early? += events }
    }

    /// A channel holds a descriptor, of which a process has far fewer than it has kilobytes.
    private static func weight(of event: PeripheralEvent) -> Int {
        if case .channelOpened = event { 256 } else { 1 }
    }
}
