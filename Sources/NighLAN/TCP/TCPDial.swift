import Glibc
import NighCore
import NighMDNS
import NighSystem

/// Calls a peer's addresses in order, without waiting for one to fail before the next begins. The
/// first to answer wins (RFC 8305).
final class TCPDial: Dial {
    typealias Completion = (Result<any Link, Disconnection>) -> Void

    private static let stagger = Duration.milliseconds(200)
    /// The kernel's fourth SYN goes out after seven seconds.
    private static let timeLimit = Duration.seconds(8)
    private static let targetLimit = 16

    private let loop: EventLoop
    private var completion: Completion?
    private var waiting: ArraySlice<SocketAddress> = []
    private var attempts: [(target: SocketAddress, socket: Descriptor, watch: Watch)] = []
    private var failures: [(target: SocketAddress, error: Errno)] = []
    private lazy var nextAttempt = Alarm(on: loop.scheduler) { [weak self] in self?.advance() }
    private lazy var timeout = Alarm(on: loop.scheduler) { [weak self] in self?.giveUp() }

    init(
        _ targets: Result<[SocketAddress], Disconnection>, loop: EventLoop,
        completion: @escaping Completion
    ) {
        self.loop = loop
        self.completion = completion
        loop.scheduler.soon { self.begin(targets) }
    }

    func cancel() {
        completion = nil
        nextAttempt.cancel()
        timeout.cancel()
        for attempt in attempts {
            attempt.watch.cancel()
            attempt.socket.shutDown()
        }
        attempts = []
    }

    private func begin(_ targets: Result<[SocketAddress], Disconnection>) {
        guard completion != nil else { return }
        do {
            waiting = try targets.get().prefix(Self.targetLimit)
        } catch {
            return finish(.failure(error))
        }
        timeout.set(after: Self.timeLimit)
        advance()
    }

    private func advance() {
        while let target = waiting.popFirst() {
            do {
                let socket = try Self.call(target)
                let watch = try loop.watch(socket, for: .write) { _ in self.settle(socket) }
                attempts.append((target, socket, watch))
                return nextAttempt.set(after: Self.stagger)
            } catch {
                failures.append((target, error))
            }
        }
        if attempts.isEmpty { finish(.failure(unreachable)) }
    }

    private static func call(_ target: SocketAddress) throws(Errno) -> Descriptor {
        let socket = try Descriptor.socket(target.ip.family, SOCK_STREAM)
        // It keeps the call off a VPN's routes.
        if target.link != 0 { socket.tie(to: target.link) }
        try socket.connect(to: target)
        return socket
    }

    private func settle(_ socket: Descriptor) {
        guard let index = attempts.firstIndex(where: { $0.socket === socket }) else { return }
        let attempt = attempts.remove(at: index)
        attempt.watch.cancel()
        do throws(Errno) {
            if let error = socket.pendingError { throw error }
            finish(.success(try TCPLink(socket, to: attempt.target, loop: loop)))
        } catch {
            failures.append((attempt.target, error))
            advance()
        }
    }

    private var unreachable: Disconnection {
        let causes = failures.map { "\($0.target.text) (\($0.error))" }.joined(separator: ", ")
        let advice =
            switch failures.first?.error.code {
            case EMFILE, ENFILE: "close some files, or raise the limit with ulimit -n"
            case ECONNREFUSED:
                "the peer may have stopped advertising, or a firewall rejects the port"
            default: "check that the peer is on this network, and that no firewall rejects the port"
            }
        return Disconnection(.unreachable, "cannot connect to \(causes); \(advice)")
    }

    private func giveUp() {
        let silent = attempts.map(\.target.text).joined(separator: ", ")
        let message =
            "no answer from \(silent) in \(Self.timeLimit.spoken); a firewall on the peer may be "
            + "dropping TCP: allow that port there, or give the peer a fixed port and allow that"
        finish(.failure(Disconnection(.timedOut, message)))
    }

    private func finish(_ result: Result<any Link, Disconnection>) {
        let completion = completion
        cancel()
        completion?(result)
    }
}
