import NighCore

/// The updates of one characteristic on their way to bluetoothd.
///
/// There are two ways: a subscriber's own socket, and a broadcast over the bus. bluetoothd reads
/// them independently, so to keep the order, one is used only once it has read all of the other.
final class UpdateQueue {
    /// How many messages may be on the bus, unread by bluetoothd.
    static let busWindow = 64
    /// bluetoothd disconnects a central that takes 30 s to confirm.
    static let confirmationTime: Duration = .seconds(31)
    /// A broadcast's confirmations name nobody, and a central may have unsubscribed unseen. So
    /// after the first, the others get only this long.
    static let stragglerTime: Duration = .seconds(2)
    /// For what gives no signal: the adapter's counters, and a socket's becoming empty.
    private static let pollTime: Duration = .milliseconds(5)

    var subscribers: [Subscriber] = []

    private let uuid: BluetoothUUID
    /// Of a characteristic that can do both, bluetoothd does not say which a central chose.
    private let onlyIndicates: Bool
    private let confirmsOnSocket: Bool
    private let ports: UpdatePorts
    private var broadcasts = Queue<Update>()
    private var lastNumber: UInt64 = 0
    private var unreadOnBus = 0
    private var isAskingBus = false
    private var awaited: (confirmations: Int, deadline: Instant)?
    /// How many subscribers failed to confirm the last broadcast.
    private var silentCount = 0
    private(set) var isStopped = false
    private lazy var alarm = Alarm(on: ports.scheduler) { [weak self] in self?.pump() }

    init(_ characteristic: GATTCharacteristic, confirmsOnSocket: Bool, ports: UpdatePorts) {
        uuid = characteristic.uuid
        onlyIndicates = !characteristic.properties.canNotify
        self.confirmsOnSocket = confirmsOnSocket
        self.ports = ports
    }

    func add(_ value: [UInt8], for chosen: Set<CentralID>?) throws(NighError) -> UpdateResult {
        let recipients = subscribers.filter {
            chosen == nil || (chosen?.contains($0.central.id) == true && $0.doubt == nil)
        }
        let result = UpdateResult(length: value.count, recipients: recipients.map(\.central))
        guard let longest = recipients.map(\.central.maximumUpdateValueLength).max() else {
            return result
        }
        // bluetoothd takes an empty datagram for the end of the socket.
        let needsBroadcast = value.isEmpty || recipients.contains { $0.socket == nil }
        guard !needsBroadcast || recipients.count == subscribers.count else {
            throw wouldReachOthers(isEmpty: value.isEmpty)
        }
        if let full = recipients.first(where: { waiting(for: $0) >= ports.queueLimit }) {
            full.wasFull = true
            throw NighError(.full, "the updates of \(uuid) are queued up; wait for the ready event")
        }

        lastNumber += 1
        let cut = value.count > longest ? Array(value[..<longest]) : value
        let update = Update(number: lastNumber, value: cut, audience: chosen)
        // Among several, a socket can be closed with updates in it. A broadcast loses none.
        let prefersBroadcast =
            chosen == nil && (recipients.count > 1 || (onlyIndicates && !confirmsOnSocket))
        if needsBroadcast || prefersBroadcast {
            broadcasts.push(update)
        } else {
            for recipient in recipients { recipient.queue.push(update) }
        }
        pump()
        return result
    }

    func confirmed(by id: CentralID?) {
        if let id {
            subscribers.first { $0.central.id == id }?.confirmationDeadline = nil
        } else if let (count, deadline) = awaited.take() {
            let soon = min(deadline, ports.scheduler.now + Self.stragglerTime)
            if count > 1 { awaited = (count - 1, soon) }
        } else {
            silentCount = max(silentCount - 1, 0)
        }
        pump()
    }

    /// Only a socket could overtake it, and the count need not grow with each such message.
    func noteBusMessage() {
        guard subscribers.contains(where: { $0.socket != nil }) else { return }
        unreadOnBus = isAskingBus ? unreadOnBus + 1 : max(unreadOnBus, 1)
    }

    func audienceChanged() {
        silentCount = 0
        if subscribers.isEmpty { (broadcasts, awaited) = (Queue(), nil) }
        pump()
    }

    func stop() {
        isStopped = true
        alarm.cancel()
    }

    /// Sends all that can go now.
    func pump() {
        guard !isStopped else { return }
        let now = ports.scheduler.now
        expireConfirmations(at: now)
        var mustPoll = false
        repeat {
            for subscriber in subscribers {
                while sendNext(to: subscriber, now: now, mustPoll: &mustPoll) {}
            }
        } while broadcastNext(now: now, mustPoll: &mustPoll)

        var deadline = mustPoll ? now + Self.pollTime : awaited?.deadline
        for subscriber in subscribers {
            if let limit = subscriber.confirmationDeadline {
                deadline = min(deadline ?? limit, limit)
            }
            if subscriber.wasFull, waiting(for: subscriber) <= ports.queueLimit / 2 {
                subscriber.wasFull = false
                ports.report(.ready)
            }
            if subscriber.isAwaitedIdle, !isBusy(subscriber) {
                subscriber.isAwaitedIdle = false
                ports.report(.ready)
            }
        }
        // An alarm that rings early is harmless, and cheaper than moving it for each update.
        if let deadline, alarm.deadline.map({ deadline < $0 }) ?? true { alarm.set(deadline) }
    }

    /// Whether an update for it waits, or an indication is unconfirmed.
    func isBusy(_ subscriber: Subscriber) -> Bool {
        waiting(for: subscriber) > 0 || subscriber.confirmationDeadline != nil || awaited != nil
    }

    func reportLoss(to subscriber: Subscriber) {
        let message =
            "updates of \(uuid) for \(subscriber.central.address) were lost, because bluetoothd "
            + "closed its socket when another central disconnected; send them again"
        ports.report(.lost(NighError(.unsupported, message)))
    }

    private func waiting(for subscriber: Subscriber) -> Int {
        subscriber.queue.count + broadcasts.count
    }

    private func expireConfirmations(at now: Instant) {
        if let (count, deadline) = awaited, deadline <= now {
            silentCount += count
            awaited = nil
        }
        for subscriber in subscribers
        where subscriber.confirmationDeadline.map({ $0 <= now }) == true {
            subscriber.confirmationDeadline = nil
        }
    }

    private func sendNext(to subscriber: Subscriber, now: Instant, mustPoll: inout Bool) -> Bool {
        guard let update = subscriber.queue.first, subscriber.doubt == nil,
            update.number < broadcasts.first?.number ?? .max
        else { return false }
        guard let socket = subscriber.socket else {
            guard subscribers.count == 1 else {
                subscriber.queue = Queue()
                reportLoss(to: subscriber)
                return false
            }
            guard broadcast(update, now: now, mustPoll: &mustPoll) else { return false }
            return subscriber.queue.pop() != nil
        }
        guard subscriber.confirmationDeadline == nil else { return false }
        guard unreadOnBus == 0 else {
            askBus()
            return false
        }
        guard ports.backlog.hasRoom() else {
            mustPoll = true
            return false
        }
        let value = update.value.prefix(subscriber.central.maximumUpdateValueLength)
        guard socket.send(value) else { return false }
        ports.backlog.add(length: value.count)
        if onlyIndicates, confirmsOnSocket {
            subscriber.confirmationDeadline = now + Self.confirmationTime
        }
        return subscriber.queue.pop() != nil
    }

    private func broadcastNext(now: Instant, mustPoll: inout Bool) -> Bool {
        guard let update = broadcasts.first,
            subscribers.allSatisfy({ update.number < $0.queue.first?.number ?? .max })
        else { return false }
        if !mayReachAll(update) {
            dropUpdatesForChosen()
            return true
        }
        return broadcast(update, now: now, mustPoll: &mustPoll) && broadcasts.pop() != nil
    }

    private func broadcast(_ update: Update, now: Instant, mustPoll: inout Bool) -> Bool {
        guard awaited == nil, unreadOnBus < Self.busWindow else { return false }
        guard subscribers.allSatisfy({ $0.socket?.isDrained ?? true }), ports.backlog.hasRoom()
        else {
            mustPoll = true
            return false
        }
        ports.broadcast(update.value)
        for subscriber in subscribers {
            let length = min(update.value.count, subscriber.central.maximumUpdateValueLength)
            ports.backlog.add(length: length)
        }
        unreadOnBus += 1
        if unreadOnBus >= Self.busWindow / 2 { askBus() }
        if onlyIndicates {
            awaited = (max(subscribers.count - silentCount, 1), now + Self.confirmationTime)
        }
        return true
    }

    private func askBus() {
        guard !isAskingBus else { return }
        isAskingBus = true
        ports.roundTrip { [weak self, covered = unreadOnBus] in
            guard let self else { return }
            isAskingBus = false
            unreadOnBus -= covered
            if unreadOnBus >= Self.busWindow / 2 { askBus() }
            pump()
        }
    }

    private func mayReachAll(_ update: Update) -> Bool {
        guard let audience = update.audience else { return true }
        return subscribers.allSatisfy { audience.contains($0.central.id) }
    }

    private func dropUpdatesForChosen() {
        let before = broadcasts.count
        broadcasts.removeAll { !mayReachAll($0) }
        let message =
            "\(before - broadcasts.count) updates of \(uuid) for chosen centrals were dropped, "
            + "because another central subscribed and bluetoothd would have sent them to it too"
        ports.report(.lost(NighError(.unsupported, message)))
    }

    private func wouldReachOthers(isEmpty: Bool) -> NighError {
        let cause =
            if isEmpty {
                "BlueZ can send an empty value only to all subscribers"
            } else if confirmsOnSocket || subscribers.contains(where: { $0.socket != nil }) {
                "bluetoothd cannot single out a chosen central until it subscribes afresh"
            } else {
                "BlueZ before 5.76 sends each update to all subscribers"
            }
        return NighError(
            .unsupported,
            "the update of \(uuid) would reach a central that was not chosen: \(cause); "
                + "update all subscribers instead")
    }
}
