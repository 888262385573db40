import NighBlueZ
import NighCore
import NighCrypto
import NighPeripheral
import NighProtocol
import NighStorage
import NighSystem

/// The threads of one context and the nodes and peripherals that run on them. It holds none of
/// the application's objects, so none of them is ever released under the loop's lock.
final class Engine: @unchecked Sendable {
    /// How long closing waits for peers to take their leave.
    private static let farewellTime: Duration = .seconds(2)

    private static let closedManager = NighError(
        .invalidState, "the manager is closed; make a new one")

    let loop: EventLoop
    let pool = BufferPool()
    let storage: Storage
    let workers: WorkerPool
    /// It loads and opens nothing until something watches an adapter.
    let bluez: BlueZ
    private let drained: Flag
    private let generation = HostProcess.generation
    /// Those that are open, and those that are still saying goodbye.
    private var nodes: [UInt64: (node: Node, events: ConnectionEvents)] = [:]
    private var peripherals: [UInt64: Peripheral] = [:]
    private var lastKey: UInt64 = 0
    private var isClosed = false
    private var isBluetoothIdle = false

    /// In a forked child the threads are gone and the locks may be held, so nothing can be touched.
    var isInherited: Bool { HostProcess.generation != generation }

    init(log: Log) throws(Errno) {
        prepareCrypto()
        drained = try Flag()
        loop = try EventLoop()
        do {
            workers = try WorkerPool(loop: loop)
        } catch {
            loop.stop()
            throw error
        }
        storage = Storage(loop: loop, workers: workers, pool: pool)
        bluez = BlueZ(loop: loop, log: log)
    }

    func checkProcess() throws(NighError) {
        guard !isInherited else {
            throw NighError(.forked, "this context belongs to the parent process; make a new one")
        }
    }

    /// Runs `body` under the loop's lock, unless the engine is closed.
    func sync<Value>(_ body: () throws(NighError) -> Value) throws(NighError) -> Value {
        try checkProcess()
        return try loop.sync { () throws(NighError) in
            guard !isClosed else { throw Context.closedError }
            return try body()
        }
    }

    func addNode(
        dispatcher: Dispatcher, _ make: (ConnectionEvents) throws(NighError) -> Node
    ) throws(NighError) -> (key: UInt64, events: ConnectionEvents) {
        try sync { () throws(NighError) in
            lastKey += 1
            let key = lastKey
            let events = ConnectionEvents(scheduler: loop.scheduler, dispatcher: dispatcher) {
                [weak self] in
                try? self?.withNode(key) { $0.hostCaughtUp() }
            }
            nodes[key] = (try make(events), events)
            return (key, events)
        }
    }

    func withNode<Value>(_ key: UInt64, _ body: (Node) throws(NighError) -> Value) throws(NighError)
        -> Value
    {
        try sync { () throws(NighError) in
            guard let node = nodes[key]?.node, !node.isClosed else { throw Self.closedManager }
            return try body(node)
        }
    }

    func closeNode(_ key: UInt64) { loop.sync { beginClosing(key) } }

    func addPeripheral(_ make: () throws(NighError) -> Peripheral) throws(NighError) -> UInt64 {
        try sync { () throws(NighError) in
            lastKey += 1
            peripherals[lastKey] = try make()
            return lastKey
        }
    }

    func withPeripheral<Value>(_ key: UInt64, _ body: (Peripheral) throws(NighError) -> Value)
        throws(NighError) -> Value
    {
        try sync { () throws(NighError) in
            guard let peripheral = peripherals[key] else { throw Self.closedManager }
            return try body(peripheral)
        }
    }

    func closePeripheral(_ key: UInt64) {
        loop.sync { peripherals.removeValue(forKey: key)?.close() }
    }

    /// Ends the threads. Only the first call does anything.
    func close() {
        let deadline = loop.scheduler.now + Self.farewellTime
        let isFirst = loop.sync {
            defer { isClosed = true }
            for key in nodes.keys { beginClosing(key) }
            for key in peripherals.keys { peripherals.removeValue(forKey: key)?.close() }
            return !isClosed
        }
        guard isFirst else { return }
        wait(until: deadline) { nodes.isEmpty }
        loop.sync {
            for entry in nodes.values { entry.node.terminate() }
            bluez.close { [self] in
                isBluetoothIdle = true
                drained.raise()
            }
        }
        wait(until: deadline) { isBluetoothIdle }
        loop.sync { bluez.terminate() }
        workers.stop()
        loop.stop()
    }

    private func wait(until deadline: Instant, for isDone: () -> Bool) {
        while loop.scheduler.now < deadline, !loop.sync(isDone) {
            drained.wait(timeout: deadline - loop.scheduler.now + .milliseconds(1))
            drained.lower()
        }
    }

    private func beginClosing(_ key: UInt64) {
        guard let (node, events) = nodes[key], !node.isClosed else { return }
        events.stopListening()
        node.close { [self] in
            nodes[key] = nil
            if isClosed, nodes.isEmpty { drained.raise() }
        }
    }
}
