import NighCore

/// The way to one subscriber alone. Each datagram is one update.
package protocol UpdateSocket: AnyObject {
    /// False if there is no room; `Subscriptions.resume()` is called when there is.
    func send(_ value: ArraySlice<UInt8>) -> Bool
    /// Whether bluetoothd has read all that was sent.
    var isDrained: Bool { get }
    func close()
}

/// What one characteristic's subscriptions need from the world.
package struct UpdatePorts {
    /// Sends a value over the bus, from where it reaches every subscriber.
    let broadcast: ([UInt8]) -> Void
    /// Calls back once bluetoothd has read all that went over the bus before.
    let roundTrip: (@escaping () -> Void) -> Void
    let report: (SubscriptionEvent) -> Void
    let backlog: RadioBacklog
    let scheduler: Scheduler
    /// How many updates may wait for one central.
    package var queueLimit = GATTLimits.queuedUpdates

    package init(
        broadcast: @escaping ([UInt8]) -> Void,
        roundTrip: @escaping (@escaping () -> Void) -> Void,
        report: @escaping (SubscriptionEvent) -> Void, backlog: RadioBacklog, scheduler: Scheduler
    ) {
        self.broadcast = broadcast
        self.roundTrip = roundTrip
        self.report = report
        self.backlog = backlog
        self.scheduler = scheduler
    }
}

package enum SubscriptionEvent: Equatable {
    case subscribed(Central)
    case unsubscribed(Central)
    /// A queue that was full has room.
    case ready
    /// Updates for a central that is still subscribed could not be delivered.
    case lost(NighError)
}
