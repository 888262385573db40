import NighCore
import NighGATT

/// The error that `body` throws, if any.
func failure(_ body: () throws -> some Any) -> NighError? {
    do {
        _ = try body()
        return nil
    } catch {
        return error as? NighError
    }
}

let longUUID = BluetoothUUID(bytes: 1...16) ?? 0

/// One characteristic's subscriptions, and a bluetoothd that moves only when it is told to.
final class Bench {
    final class Socket: UpdateSocket {
        var unread: [[UInt8]] = []
        var capacity = 8
        var isClosed = false

        var isDrained: Bool { unread.isEmpty }

        func send(_ value: ArraySlice<UInt8>) -> Bool {
            guard unread.count < capacity else { return false }
            unread.append(Array(value))
            return true
        }

        func close() { isClosed = true }
    }

    private enum Message {
        case value([UInt8])
        case ping(() -> Void)
    }

    var traffic: RadioBacklog.Traffic?
    var events: [SubscriptionEvent] = []
    /// What has reached each central.
    private(set) var heard: [Central: [[UInt8]]] = [:]
    private(set) var sockets: [Central: Socket] = [:]
    private(set) lazy var subscriptions = makeSubscriptions()

    private let characteristic: GATTCharacteristic
    private let confirmsOnSocket: Bool
    private var now = Instant(nanoseconds: 0)
    private var bus: [Message] = []
    private lazy var scheduler = Scheduler { [unowned self] in now }

    var unreadOnBus: Int { bus.count { if case .value = $0 { true } else { false } } }
    var losses: Int { events.count { if case .lost = $0 { true } else { false } } }

    init(_ properties: CharacteristicProperties = .notify, confirmsOnSocket: Bool = true) {
        characteristic = GATTCharacteristic(0x2a37, properties: properties)
        self.confirmsOnSocket = confirmsOnSocket
        _ = scheduler
    }

    // An alarm that is still set and its scheduler hold each other.
    deinit { scheduler.reset() }

    @discardableResult
    func subscribe(hasSocket: Bool = true, mtu: Int = 23) -> Central {
        let central = Central(id: CentralID(rawValue: freshNumber()), address: "", mtu: mtu)
        heard[central] = []
        if hasSocket { sockets[central] = Socket() }
        subscriptions.subscribed(central, socket: sockets[central])
        if !hasSocket { _ = subscriptions.started() }
        return central
    }

    @discardableResult
    func update(_ value: [UInt8], for chosen: Central...) throws(NighError) -> UpdateResult {
        try subscriptions.update(value, for: chosen.isEmpty ? nil : chosen.map(\.id))
    }

    func closeSocket(of central: Central, isPaired: Bool = false) {
        let hadUnread = sockets.removeValue(forKey: central)?.isDrained == false
        subscriptions.socketClosed(of: central.id, isPaired: isPaired, hadUnread: hadUnread)
    }

    func readBus() {
        guard !bus.isEmpty else { return }
        switch bus.removeFirst() {
        case .ping(let answer): answer()
        case .value(let value):
            for central in heard.keys {
                heard[central]?.append(Array(value.prefix(central.maximumUpdateValueLength)))
            }
        }
    }

    func readSocket(of central: Central) {
        guard let socket = sockets[central], !socket.isDrained else { return }
        heard[central]?.append(socket.unread.removeFirst())
        subscriptions.resume()
    }

    func wait(_ time: Duration) {
        now = now + time
        scheduler.runDueAlarms()
    }

    /// Reads all that there is, without letting time pass.
    func readAll() {
        while !bus.isEmpty || sockets.values.contains(where: { !$0.isDrained }) {
            for central in sockets.keys { readSocket(of: central) }
            readBus()
        }
    }

    private func makeSubscriptions() -> Subscriptions {
        Subscriptions(
            characteristic, confirmsOnSocket: confirmsOnSocket,
            ports: UpdatePorts(
                broadcast: { [unowned self] in bus.append(.value($0)) },
                roundTrip: { [unowned self] in bus.append(.ping($0)) },
                report: { [unowned self] in events.append($0) },
                backlog: RadioBacklog(scheduler: scheduler) { [unowned self] in traffic },
                scheduler: scheduler))
    }
}
