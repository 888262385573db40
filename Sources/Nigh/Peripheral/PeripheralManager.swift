import NighBlueZ
import NighCore
import NighGATT
import NighPeripheral

/// A Bluetooth LE peripheral: it publishes services, advertises, and serves centrals.
///
/// A method throws what is known at once, and the delegate hears the rest. Services and advertising
/// come back by themselves after bluetoothd restarts or the adapter returns. Releasing the manager
/// closes it.
public final class PeripheralManager: Sendable {
    private struct Listener {
        weak var delegate: (any PeripheralManagerDelegate)?
    }

    public let context: Context

    private let listener = Locked(Listener())
    private let key: UInt64
    private let events: PeripheralEvents
    private let keeper: StateKeeper?

    /// Held weakly. Events wait until the first one is set.
    public var delegate: (any PeripheralManagerDelegate)? {
        get { listener.withLock { $0.delegate } }
        set {
            listener.withLock { $0.delegate = newValue }
            if newValue != nil { startEvents() }
        }
    }

    public var status: PeripheralStatus {
        (try? withPeripheral { $0.status }) ?? PeripheralStatus()
    }
    public var state: PeripheralState { status.state }
    public var authorization: PeripheralAuthorization { status.authorization }
    /// Whether bluetoothd has taken the advertisement.
    public var isAdvertising: Bool { (try? withPeripheral { $0.isAdvertising }) ?? false }
    /// Those that were added or restored, in that order.
    public var services: [GATTService] { (try? withPeripheral { $0.server.table.services }) ?? [] }

    /// A machine without Bluetooth is no error: the state is then `unsupported`.
    ///
    /// - Parameters:
    ///   - delegate: Hears first of a restored state, if there is one, and then of the status.
    ///   - options: The adapter, the power alert and restoration.
    ///   - context: Says where delegates are called. By default, on a thread of the manager's own.
    /// - Throws: `invalidArgument` for a bad option, and `io` for a state file that cannot be used.
    public init(
        delegate: (any PeripheralManagerDelegate)? = nil,
        options: PeripheralOptions = PeripheralOptions(), context: Context? = nil
    ) throws(NighError) {
        let choice = try AdapterChoice(options.adapter)
        let keeper = try options.keeper()
        let saved = try keeper?.load()
        let context = if let context { context } else { try Context() }
        let engine = context.engine
        let events = PeripheralEvents(dispatcher: context.dispatcher)
        key = try engine.addPeripheral { () throws(NighError) in
            let peripheral = Peripheral(
                bluez: engine.bluez, workers: engine.workers, keeper: keeper,
                showsPowerAlert: options.showPowerAlert, events: events)
            try peripheral.start(on: choice, restoring: saved)
            return peripheral
        }
        self.context = context
        self.events = events
        self.keeper = keeper
        _ = events.mailbox.setHandler(Handler { [weak self] in self?.tellDelegate($0) })
        self.delegate = delegate
    }

    // Closing again would wait for the handler that closed it, on whichever thread let go last.
    deinit { if !context.isInherited, !events.mailbox.isClosed { close() } }

    /// Publishes a service, when powered on. Add those that it includes first; there is no need to
    /// wait for their results. Adding the same object again is harmless.
    public func add(_ service: GATTService) throws(NighError) {
        try withPeripheral { peripheral throws(NighError) in try peripheral.add(service) }
    }

    /// Remove the services that include it first.
    public func remove(_ service: GATTService) throws(NighError) {
        try withPeripheral { peripheral throws(NighError) in try peripheral.remove(service) }
    }

    /// Removes this manager's services, and nobody else's.
    public func removeAllServices() throws(NighError) {
        try withPeripheral { $0.removeAllServices() }
    }

    /// Starts advertising when powered on, or replaces the advertisement. The delegate hears what
    /// had to be changed to make it fit.
    public func startAdvertising(_ advertisement: AdvertisementData) throws(NighError) {
        try withPeripheral { peripheral throws(NighError) in
            try peripheral.startAdvertising(advertisement)
        }
    }

    public func stopAdvertising() throws(NighError) { try withPeripheral { $0.stopAdvertising() } }

    /// Listens for L2CAP channels when powered on, and returns the PSM for centrals to open.
    public func publishL2CAPChannel(withEncryption isEncrypted: Bool = false) throws(NighError)
        -> UInt16
    {
        try withPeripheral { peripheral throws(NighError) in
            try peripheral.publishChannel(isEncrypted: isEncrypted)
        }
    }

    /// Channels that are open stay open.
    public func unpublishL2CAPChannel(_ psm: UInt16) throws(NighError) {
        try withPeripheral { peripheral throws(NighError) in try peripheral.unpublishChannel(psm) }
    }

    /// Withdraws everything, and drops the updates and events that still wait. What was saved under
    /// a restore identifier stays. Once it returns, no delegate call starts. It waits for one that
    /// runs on another thread.
    public func close() {
        guard !context.isInherited else { return }
        events.mailbox.close()
        context.engine.closePeripheral(key)
        keeper?.flush()
    }

    /// Takes the events away from the delegate.
    package func setHandler(_ handler: Handler<PeripheralEvent>) throws(NighError) {
        try checkOpen()
        guard events.mailbox.setHandler(handler) else { throw Context.closedError }
        startEvents()
    }

    package func checkOpen() throws(NighError) { try withPeripheral { _ in } }

    package func service(_ id: AttributeID) throws(NighError) -> GATTService {
        try withPeripheral { peripheral throws(NighError) in try peripheral.server.table.service(id)
        }
    }

    package func characteristic(_ id: AttributeID) throws(NighError) -> GATTCharacteristic {
        try withPeripheral { peripheral throws(NighError) in
            try peripheral.server.table.characteristic(id)
        }
    }

    func withPeripheral<Value>(_ body: (Peripheral) throws(NighError) -> Value) throws(NighError)
        -> Value
    {
        try context.engine.withPeripheral(key, body)
    }

    private func startEvents() { try? withPeripheral { _ in events.start() } }
}
