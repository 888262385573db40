import NighCore
import NighSystem

/// A private connection to the system bus that never blocks, and returns when the bus does.
///
/// stopped -> connecting -> connected, and from either of those to down, which tries again. Use it
/// only under the loop's lock. No callback runs inside the call that set it up.
package final class Bus {
    package enum State: Equatable {
        case stopped
        case connecting
        /// With this side's unique name.
        case connected(String)
        case down(BusOutage)
    }

    package typealias Completion = (Result<[BusValue], BusError>) -> Void

    /// The name and the interface of the bus itself.
    package static let daemon = "org.freedesktop.DBus"
    /// For connecting, authenticating and Hello together.
    package static let greetingTime = Duration.seconds(3)
    private static let retryTimes = Duration.milliseconds(100)...Duration.seconds(30)
    /// Past this, the bus is taken to be stuck and calls and signals are refused.
    private static let outgoingLimit = 8 << 20

    package private(set) var state = State.stopped
    /// Not called for what `start` and `stop` do at once.
    package var onStateChange: (() -> Void)?
    package var onSignal: ((BusSignal) -> Void)?
    /// Whether a unique name may send signals and call exported objects.
    package var admits: (String) -> Bool = { _ in false }

    let log: Log
    let objects = ObjectTree()
    private let scheduler: Scheduler
    private let connector: Connector
    private(set) var transport: Transport?
    private var calls: [UInt32: PendingCall] = [:]
    private let drainWaiters = Observers<Void>()
    private let idleWaiters = Observers<Void>()
    private var downSince: Instant?
    private lazy var deadline = Alarm(on: scheduler) { [weak self] in self?.fail(.silent) }
    private lazy var retry = Alarm(on: scheduler) { [weak self] in self?.reconnect() }

    /// Without an address, it is the system bus's.
    package init(loop: EventLoop, log: Log, address: String? = nil) {
        self.log = log
        scheduler = loop.scheduler
        connector = Connector(address: address, loop: loop)
    }

    package func start() {
        guard state == .stopped else { return }
        state = .connecting
        connect()
    }

    /// Closes the connection, and fails the calls in flight. Exports stay.
    package func stop() {
        state = .stopped
        downSince = nil
        retry.cancel()
        disconnect()
    }

    /// Stops for good, and lets go of every export and callback.
    package func terminate() {
        stop()
        objects.removeAll()
        (onStateChange, onSignal) = (nil, nil)
    }

    /// Canceling drops the completion; the callee carries on.
    @discardableResult
    package func call(
        _ destination: String, _ path: String, _ interface: String, _ member: String,
        _ arguments: [BusValue] = [], timeout: Duration = .seconds(25), completion: Completion?
    ) -> Registration {
        let call = PendingCall(completion)
        do {
            let transport = try readyTransport()
            let serial = try transport.send(
                .make(.call, to: destination, path, interface, member, arguments))
            calls[serial] = call
            call.alarm = Alarm(on: scheduler) { [weak self] in
                let message = "no answer to \(member) in \(timeout.spoken)"
                self?.finish(serial, .failure(BusError(BusError.Name.timedOut, message)))
            }
            call.alarm?.set(after: timeout)
        } catch {
            scheduler.soon { call.finish(.failure(error)) }
        }
        return Registration { [weak self] in
            guard call.completion.take() != nil, self?.idleWaiters.isEmpty == false else { return }
            self?.scheduler.soon { self?.wakeWaiters() }
        }
    }

    /// Calls the bus itself.
    @discardableResult
    package func callDaemon(_ member: String, _ arguments: [BusValue], completion: Completion?)
        -> Registration
    {
        call(
            Self.daemon, "/org/freedesktop/DBus", Self.daemon, member, arguments,
            timeout: Self.greetingTime, completion: completion)
    }

    package func emit(
        _ path: String, _ interface: String, _ member: String, _ arguments: [BusValue],
        to destination: String? = nil
    ) throws(BusError) {
        try readyTransport().send(
            .make(.signal, to: destination, path, interface, member, arguments))
    }

    /// What the socket has not yet taken.
    package var outgoingBytes: Int { transport?.outgoingBytes ?? 0 }

    /// Runs `task` once, when nothing waits to be written or the connection is gone.
    package func whenDrained(_ task: @escaping () -> Void) -> Registration {
        scheduler.soon { [weak self] in self?.wakeWaiters() }
        return drainWaiters.add(task)
    }

    /// Runs `task` once, when besides that no completion waits for an answer.
    package func whenIdle(_ task: @escaping () -> Void) -> Registration {
        scheduler.soon { [weak self] in self?.wakeWaiters() }
        return idleWaiters.add(task)
    }

    private func readyTransport() throws(BusError) -> Transport {
        guard let transport, transport.isConnected else { throw .disconnected }
        guard transport.outgoingBytes < Self.outgoingLimit else {
            throw BusError(BusError.Name.limitsExceeded, "the system bus has stopped reading")
        }
        return transport
    }

    private func connect() {
        do {
            try connector.open { [weak self] in self?.greet($0) }
            deadline.set(after: Self.greetingTime)
        } catch {
            goDown(error)
        }
    }

    private func reconnect() {
        let before = state
        connect()
        if state != before { onStateChange?() }
    }

    private func greet(_ result: Result<Transport, BusOutage>) {
        do { transport = try result.get() } catch { return fail(error) }
        transport?.onActivity = { [weak self] in self?.receive() }
        callDaemon("Hello", []) { [weak self, weak transport] result in
            guard let self, transport != nil, transport === self.transport else { return }
            switch result {
            case .success(let values):
                deadline.cancel()
                downSince = nil
                state = .connected(values.first?.string ?? "")
                onStateChange?()
            case .failure(let error):
                let isDenied = error.name == BusError.Name.accessDenied
                fail(isDenied ? .denied(error.message) : .absent(error.message))
            }
        }
    }

    private func fail(_ outage: BusOutage) {
        let before = state
        goDown(outage)
        if state != before { onStateChange?() }
    }

    /// The longer the bus has been away, the less often it is tried.
    private func goDown(_ outage: BusOutage) {
        disconnect()
        state = .down(outage)
        let since = downSince ?? scheduler.now
        downSince = since
        guard outage != .noLibrary else { return }
        retry.set(after: ((scheduler.now - since) / 2).clamped(to: Self.retryTimes))
    }

    private func disconnect() {
        deadline.cancel()
        connector.cancel()
        transport.take()?.close()
        let failed = calls.sorted { $0.key < $1.key }
        calls = [:]
        for (_, call) in failed { call.alarm.take()?.cancel() }
        scheduler.soon { [weak self] in
            for (_, call) in failed { call.finish(.failure(.disconnected)) }
            self?.wakeWaiters()
        }
    }

    /// libdbus reads a few kilobytes at a time, which bounds this.
    private func receive() {
        guard let transport else { return }
        while transport === self.transport, let message = transport.receive() {
            handle(message, from: transport)
        }
        guard transport === self.transport else { return }
        if transport.isConnected { return wakeWaiters() }
        // A bus whose policy keeps this user out hangs up before it answers Hello.
        if case .connected = state { fail(.lost) } else { fail(.denied("the bus hung up")) }
    }

    private func handle(_ message: borrowing Message, from transport: Transport) {
        switch message.kind {
        case .reply:
            let result: Result<[BusValue], BusError>
            do { result = .success(try message.arguments()) } catch { result = .failure(error) }
            finish(message.replySerial, result)
        case .error:
            let text = (try? message.arguments())?.first?.string ?? ""
            finish(message.replySerial, .failure(BusError(message.errorName, text)))
        case .signal:
            let sender = message.sender
            guard sender == Self.daemon || admits(sender), let arguments = try? message.arguments()
            else { return }
            onSignal?(
                BusSignal(
                    sender: sender, path: message.path, interface: message.interface,
                    member: message.member, arguments: arguments))
        case .call: serve(message, from: transport)
        case nil: break
        }
    }

    private func finish(_ serial: UInt32, _ result: Result<[BusValue], BusError>) {
        calls.removeValue(forKey: serial)?.finish(result)
        if !idleWaiters.isEmpty { wakeWaiters() }
    }

    private func wakeWaiters() {
        if !drainWaiters.isEmpty, outgoingBytes == 0 { drainWaiters.tellOnce(()) }
        guard !idleWaiters.isEmpty, outgoingBytes == 0 else { return }
        if calls.values.allSatisfy({ $0.completion == nil }) { idleWaiters.tellOnce(()) }
    }
}
