import NighCore

/// Who is subscribed to one characteristic, pieced together from what bluetoothd lets on.
///
/// From BlueZ 5.76 each subscriber has a socket, which closes when it leaves. But a closed socket
/// may also mean that a paired central has disconnected, and will be subscribed again on its return
/// with no word of it. And when an unpaired subscriber disconnects, bluetoothd closes the oldest
/// socket, whoever's it is (`clear_ccc_state`). So a closing that could be either stays in doubt
/// until the news of a disconnection has had time to come.
package final class Subscriptions {
    static let doubtTime: Duration = .milliseconds(250)
    private static let threatTime: Duration = .seconds(2)

    private let ports: UpdatePorts
    private let updates: UpdateQueue
    /// Paired centrals that are subscribed and away, by the key that `disconnected` was given.
    private var absent = Set<String>()

    /// Oldest first.
    private var subscribers: [Subscriber] {
        get { updates.subscribers }
        set { updates.subscribers = newValue }
    }

    package var centrals: [Central] { subscribers.map(\.central) }

    /// `confirmsOnSocket`: whether bluetoothd reports the confirmation of what went by socket.
    package init(_ characteristic: GATTCharacteristic, confirmsOnSocket: Bool, ports: UpdatePorts) {
        self.ports = ports
        updates = UpdateQueue(characteristic, confirmsOnSocket: confirmsOnSocket, ports: ports)
    }

    /// Queues `value` for all of its recipients or, by throwing, for none.
    package func update(_ value: [UInt8], for chosen: [CentralID]?) throws(NighError)
        -> UpdateResult
    {
        try updates.add(value, for: chosen.map(Set.init))
    }

    /// Whether an update for the central waits or is unconfirmed. If so, a ready event follows.
    package func isBusy(with id: CentralID) -> Bool {
        guard let subscriber = subscriber(id), updates.isBusy(subscriber) else { return false }
        subscriber.isAwaitedIdle = true
        return true
    }

    /// A socket has room again.
    package func resume() { updates.pump() }

    /// An indication was confirmed: through a central's socket, or with nil, over the bus.
    package func confirmed(by id: CentralID?) { updates.confirmed(by: id) }

    /// A write was answered over the bus. An update that follows must not overtake the answer.
    package func answeredWrite() { updates.noteBusMessage() }

    /// Without a socket, `started` follows.
    package func subscribed(_ central: Central, socket: (any UpdateSocket)?) {
        if let earlier = subscriber(central.id) { remove(earlier) }
        add(Subscriber(central, socket: socket, isCounted: socket != nil))
    }

    /// bluetoothd has counted a subscriber that has no socket. False if none was expected.
    package func started() -> Bool {
        let subscriber = subscribers.first { !$0.isCounted }
        subscriber?.isCounted = true
        return subscriber != nil
    }

    /// bluetoothd says that nobody is left.
    package func stopped() {
        absent = []
        for subscriber in subscribers where subscriber.isCounted && subscriber.socket == nil {
            remove(subscriber)
        }
    }

    /// Takes note of a central's new maximum length.
    package func refresh(_ central: Central) { subscriber(central.id)?.central = central }

    package func socketClosed(of id: CentralID, isPaired: Bool, hadUnread: Bool) {
        guard let subscriber = subscriber(id), let socket = subscriber.socket.take() else { return }
        socket.close()
        subscriber.confirmationDeadline = nil
        if let until = subscriber.threatenedUntil, ports.scheduler.now < until {
            return keep(subscriber, hadUnread: hadUnread)
        }
        guard isPaired || subscribers.count > 1 else { return remove(subscriber) }
        // The round trip covers a bluetoothd that is too busy to send its news in time.
        let alarm = Alarm(on: ports.scheduler) { [weak self, weak subscriber] in
            self?.ports.roundTrip { [weak self, weak subscriber] in
                if let subscriber, subscriber.doubt != nil { self?.remove(subscriber) }
            }
        }
        alarm.set(after: Self.doubtTime)
        subscriber.doubt = Doubt(alarm: alarm, hadUnread: hadUnread)
    }

    /// `pairedAs` names a paired central, for `returned` to know it by.
    package func disconnected(_ id: CentralID, pairedAs key: String?) {
        guard let leaver = subscriber(id) else { return }
        let oldest = subscribers.first { $0.socket != nil || $0.doubt != nil }
        if let key {
            absent.insert(key)
        } else if let oldest, oldest !== leaver {
            if let doubt = oldest.doubt.take() {
                doubt.alarm.cancel()
                remove(leaver)
                return keep(oldest, hadUnread: doubt.hadUnread)
            }
            oldest.threatenedUntil = ports.scheduler.now + Self.threatTime
        }
        remove(leaver)
    }

    package func isWaiting(for key: String) -> Bool { absent.contains(key) }

    /// A paired central has connected again, or with nil, has been forgotten.
    package func returned(_ key: String, as central: Central?) {
        guard absent.remove(key) != nil, let central, subscriber(central.id) == nil else { return }
        add(Subscriber(central, socket: nil, isCounted: true))
    }

    /// Ends every subscription, and drops the updates that wait.
    package func close() {
        absent = []
        updates.stop()
        for subscriber in subscribers { remove(subscriber) }
    }

    private func subscriber(_ id: CentralID) -> Subscriber? {
        subscribers.first { $0.central.id == id }
    }

    private func add(_ subscriber: Subscriber) {
        guard !updates.isStopped else {
            subscriber.socket?.close()
            return
        }
        subscribers.append(subscriber)
        ports.report(.subscribed(subscriber.central))
        updates.audienceChanged()
    }

    private func keep(_ subscriber: Subscriber, hadUnread: Bool) {
        subscriber.threatenedUntil = nil
        if hadUnread { updates.reportLoss(to: subscriber) }
        updates.pump()
    }

    private func remove(_ subscriber: Subscriber) {
        subscribers.removeAll { $0 === subscriber }
        subscriber.socket.take()?.close()
        subscriber.doubt.take()?.alarm.cancel()
        ports.report(.unsubscribed(subscriber.central))
        ports.backlog.lostLink()
        if subscriber.wasFull || subscriber.isAwaitedIdle { ports.report(.ready) }
        updates.audienceChanged()
    }
}
