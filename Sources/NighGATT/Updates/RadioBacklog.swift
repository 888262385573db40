import NighCore

/// Estimates how much waits inside bluetoothd, which takes updates as fast as they come and queues
/// them without limit. It compares what was handed over with what the adapter has sent.
package final class RadioBacklog {
    /// An adapter's running totals, which wrap.
    package typealias Traffic = (bytes: UInt32, packets: UInt32)

    /// About a second of a slow link, and many connection events of a fast one.
    private static let window = (bytes: 16 << 10, updates: 256)
    /// The estimate errs high, so an adapter that is silent this long is taken to have sent it all.
    static let silence: Duration = .milliseconds(500)
    /// If it is silent after that too, the link has stalled. It gets this long to move or end.
    static let stall: Duration = .seconds(30)
    /// What the driver counts of each packet besides ATT: its type, and the ACL and L2CAP headers.
    private static let packetOverhead = 9
    private static let attHeader = 3

    private let scheduler: Scheduler
    private let traffic: () -> Traffic?
    private var waiting = 0
    /// How many updates those bytes are.
    private var updates = 0.0
    private var last: Traffic?
    private var lastProgress: Instant
    private var patience = RadioBacklog.silence

    private var isFull: Bool {
        waiting >= Self.window.bytes || updates >= Double(Self.window.updates)
    }

    /// Where `traffic` gives nil, there is always room.
    package init(scheduler: Scheduler, traffic: @escaping () -> Traffic?) {
        self.scheduler = scheduler
        self.traffic = traffic
        lastProgress = scheduler.now
    }

    func add(length: Int) {
        if waiting == 0 { last = traffic() }
        waiting += length + Self.attHeader
        updates += 1
        if isFull { lastProgress = scheduler.now }
    }

    /// What waited for a subscriber that has left will never be sent.
    func lostLink() { patience = Self.silence }

    func hasRoom() -> Bool {
        guard isFull else { return true }
        // Some drivers keep no count.
        guard let before = last, let now = traffic(), now.bytes != 0, now.packets != 0 else {
            deduct(waiting)
            return true
        }
        last = now
        let packets = Int64(now.packets &- before.packets)
        if packets > 0 {
            let sent = Int64(now.bytes &- before.bytes) - packets * Int64(Self.packetOverhead)
            deduct(Int(sent.clamped(to: 0...Int64(waiting))))
            lastProgress = scheduler.now
            patience = Self.silence
        } else if scheduler.now - lastProgress >= patience {
            deduct(waiting)
            patience = Self.stall
        }
        return !isFull
    }

    private func deduct(_ bytes: Int) {
        updates *= Double(waiting - bytes) / Double(max(waiting, 1))
        waiting -= bytes
    }
}
