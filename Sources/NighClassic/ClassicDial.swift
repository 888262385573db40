import Glibc
import NighBlueZ
import NighCore
import NighDBus
import NighSystem

/// The way to one peer's RFCOMM service.
struct ClassicRoute: Route {
    let bluez: BlueZ
    /// The adapter that heard the peer. It may have been replugged since.
    let adapter: BluetoothAddress
    let peer: DeviceAddress
    let uuid: [UInt8]

    func dial(completion: @escaping (Result<any Link, Disconnection>) -> Void) -> any Dial {
        ClassicDial(self, completion: completion)
    }
}

/// Finds the service's channels and calls each in turn. Paging is unreliable, so like Google's
/// engine it makes three attempts.
private final class ClassicDial: Dial {
    private static let attemptLimit = 3
    private static let pause = Duration.milliseconds(500)
    private static let timeLimit = Duration.seconds(30)

    private let route: ClassicRoute
    private var completion: ((Result<any Link, Disconnection>) -> Void)?
    private var watch: AdapterWatch?
    private var lookup: ChannelLookup?
    private var call: Registration?
    private var attempts = 0
    private lazy var nextAttempt = Alarm(on: route.bluez.loop.scheduler) { [weak self] in
        self?.begin()
    }
    private lazy var timeout = Alarm(on: route.bluez.loop.scheduler) { [weak self] in
        guard let self else { return }
        let message = "no answer from \(route.peer) in \(Self.timeLimit.spoken); move closer to it"
        finish(.failure(Disconnection(.timedOut, message)))
    }

    init(_ route: ClassicRoute, completion: @escaping (Result<any Link, Disconnection>) -> Void) {
        self.route = route
        self.completion = completion
        watch = route.bluez.watch(.address(route.adapter), for: .classic) { [self] _ in
            if attempts == 0 { begin() }
        }
        timeout.set(after: Self.timeLimit)
        nextAttempt.set(after: .zero)
    }

    func cancel() {
        completion = nil
        nextAttempt.cancel()
        timeout.cancel()
        call.take()?.cancel()
        lookup.take()?.cancel()
        watch.take()?.cancel()
    }

    private func begin() {
        nextAttempt.cancel()
        guard let status = watch?.status, status.state != .unknown else { return }
        guard status.state == .poweredOn, let adapter = status.adapter else {
            return finish(.failure(Disconnection(.unreachable, status.reason)))
        }
        attempts += 1
        let previous = lookup
        lookup = ChannelLookup(route.uuid, at: route.peer, through: adapter) { [self] result in
            switch result {
            case .success([]):
                let message = "\(route.peer) no longer offers the service; look for it again"
                finish(.failure(Disconnection(.unreachable, message)))
            case .success(let channels): connect(channels[...], through: adapter)
            case .failure(let error): retry(after: error)
            }
        }
        previous?.cancel()
    }

    private func connect(_ channels: ArraySlice<UInt8>, through adapter: Adapter) {
        guard let channel = channels.first else { return }
        call = adapter.connect(.rfcomm, to: route.peer, port: UInt16(channel)) { [self] result in
            let socket: BluetoothSocket
            do throws(Errno) {
                socket = try BluetoothSocket(result.get(), kind: .rfcomm, adapter: adapter)
            } catch {
                guard channels.count == 1 else {
                    return connect(channels.dropFirst(), through: adapter)
                }
                return failed(error, on: adapter)
            }
            do throws(NighError) {
                finish(.success(try socket.link(medium: .classic, loop: route.bluez.loop)))
            } catch {
                retry(after: error)
            }
        }
    }

    /// Linux reports every refusal alike, so the link tells them apart. Without encryption the peer
    /// has denied the key, and asking again would prompt its user again. With it, the refusal may
    /// pass: a peer refuses a call that reaches it before its controller's news of the encryption.
    private func failed(_ error: Errno, on adapter: Adapter) {
        guard error.code == ECONNREFUSED else {
            return retry(
                after: adapter.explaining(error, "cannot connect to \(route.peer) by RFCOMM"))
        }
        let refusal = "\(route.peer) refused the RFCOMM connection"
        guard adapter.hasPlainLink(to: route.peer) else {
            let message = "\(refusal); it may have stopped advertising, so look for it again"
            return retry(after: NighError(.unavailable, message))
        }
        let message =
            "\(refusal) without encrypting the link; if it runs Linux, a pairing agent there must "
            + "allow the call: run bluetoothctl, or use BLE"
        finish(.failure(Disconnection(.unreachable, message)))
    }

    private func retry(after error: NighError) {
        route.bluez.log(.debug, error.message)
        guard attempts >= Self.attemptLimit else { return nextAttempt.set(after: Self.pause) }
        let reason: Disconnection.Reason = error.code == .timedOut ? .timedOut : .unreachable
        finish(.failure(Disconnection(reason, error.message)))
    }

    private func finish(_ result: Result<any Link, Disconnection>) {
        let completion = completion
        cancel()
        completion?(result)
    }
}
