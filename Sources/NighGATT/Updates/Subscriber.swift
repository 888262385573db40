import NighCore

/// One central's subscription to one characteristic.
final class Subscriber {
    var central: Central
    /// Without one, only a broadcast reaches it.
    var socket: (any UpdateSocket)?
    /// The updates that are to go through its socket.
    var queue = Queue<Update>()
    /// Whether the application was told that its queue is full.
    var wasFull = false
    /// Whether someone waits to hear that nothing is left for it.
    var isAwaitedIdle = false
    /// While an indication through its socket is unconfirmed: when to stop waiting.
    var confirmationDeadline: Instant?
    /// Whether bluetoothd has counted it, so that its "nobody is left" includes this one.
    var isCounted: Bool
    /// Set while its socket is closed, and the reason is not yet known.
    var doubt: Doubt?
    /// Until when its socket may be closed on another central's account.
    var threatenedUntil: Instant?

    init(_ central: Central, socket: (any UpdateSocket)?, isCounted: Bool) {
        self.central = central
        self.socket = socket
        self.isCounted = isCounted
    }
}

struct Doubt {
    let alarm: Alarm
    /// Whether updates were still in the socket.
    let hadUnread: Bool
}

struct Update {
    /// Its place in the characteristic's one order.
    let number: UInt64
    let value: [UInt8]
    /// Who alone may get it. Nil if anyone may.
    let audience: Set<CentralID>?
}
