import NighBlueZ
import NighCore
import NighDBus

/// An object tree that bluetoothd is asked to take: a GATT application or an advertisement.
///
/// It is never withdrawn while the request is open, because bluetoothd would then leave that
/// unanswered.
final class DaemonRegistration {
    enum Kind {
        case application
        case advertisement
    }

    private enum State {
        case asking
        case accepted
        case over
    }

    private static let answerTime: Duration = .seconds(15)

    private let adapter: Adapter
    private let path: String
    private let interface: String
    private let noun: String
    private var state = State.asking
    private var completion: ((BusError?) -> Void)?
    private var afterWithdrawal: (() -> Void)?

    var isAccepted: Bool { state == .accepted }

    init(_ kind: Kind, at path: String, on adapter: Adapter, then: @escaping (BusError?) -> Void) {
        self.adapter = adapter
        self.path = path
        completion = then
        (interface, noun) =
            switch kind {
            case .application: (BlueZInterface.gattManager, "Application")
            case .advertisement: (BlueZInterface.advertisingManager, "Advertisement")
            }
        adapter.bluez.call(
            adapter.path, interface, "Register" + noun, [.path(path), .properties([:])],
            timeout: Self.answerTime
        ) { self.answered($0) }
    }

    /// The completion is not called after this. `then` runs once bluetoothd has been told.
    func withdraw(then: @escaping () -> Void) {
        completion = nil
        afterWithdrawal = then
        if state != .asking { finishWithdrawal() }
    }

    /// bluetoothd has let go of it by itself.
    func released() { if state == .accepted { state = .over } }

    private func answered(_ result: Result<[BusValue], BusError>) {
        var failure: BusError?
        if case .failure(let error) = result { failure = error }
        state = failure == nil ? .accepted : .over
        // A daemon that wakes up later would still act on the request.
        if failure?.name == BusError.Name.timedOut { unregister() }
        guard let completion = completion.take() else { return finishWithdrawal() }
        completion(failure)
    }

    private func finishWithdrawal() {
        if state == .accepted { unregister() }
        state = .over
        afterWithdrawal.take()?()
    }

    private func unregister() {
        guard adapter.bluez.properties(adapter.path, interface) != nil else { return }
        adapter.bluez.call(adapter.path, interface, "Unregister" + noun, [.path(path)])
    }
}

extension BusError {
    /// Whether bluetoothd or the adapter went away under the call. News of that follows.
    var isOutage: Bool {
        [
            Name.noReply, Name.disconnected, Name.serviceUnknown, Name.nameHasNoOwner,
            Name.unknownObject, Name.unknownMethod,
        ].contains(name)
    }
}

/// Tries again after a call that an outage broke, in case the news of the outage never comes.
struct OutageRetry {
    private static let limit = 3

    let alarm: Alarm
    private var count = 0

    init(on scheduler: Scheduler, action: @escaping () -> Void) {
        alarm = Alarm(on: scheduler, action: action)
    }

    var isWaiting: Bool { alarm.deadline != nil }

    /// False if `error` is final.
    mutating func absorbs(_ error: BusError) -> Bool {
        guard error.isOutage, count < Self.limit else { return false }
        count += 1
        alarm.set(after: .seconds(1))
        return true
    }

    mutating func reset() {
        count = 0
        alarm.cancel()
    }
}
