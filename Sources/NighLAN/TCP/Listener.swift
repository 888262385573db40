import CNet
import Glibc
import NighCore
import NighMDNS
import NighSystem

/// Takes TCP connections on one port, in both families.
final class Listener {
    private static let acceptsPerTurn = 16
    /// How long to leave callers waiting when descriptors or memory have run out.
    private static let pause = Duration.milliseconds(250)

    let port: UInt16
    let isLoopbackOnly: Bool
    var onAccept: ((Descriptor) -> Void)?
    /// Called once for each spell of failures.
    var onFailure: ((Errno) -> Void)?

    private let scheduler: Scheduler
    private var sockets: [Descriptor]
    private var watches: [Watch] = []
    private var isFailing = false
    private lazy var resumption = Alarm(on: scheduler) { [weak self] in self?.watch(.read) }

    /// With port 0, the system chooses.
    init(port: UInt16, loopbackOnly: Bool, loop: EventLoop) throws(Errno) {
        let ipv4 = try Self.listen(.v4, port: port, loopbackOnly: loopbackOnly)
        self.port = ipv4.localAddress?.port ?? port
        isLoopbackOnly = loopbackOnly
        scheduler = loop.scheduler
        sockets = [ipv4]
        do {
            sockets.append(try Self.listen(.v6, port: self.port, loopbackOnly: loopbackOnly))
        } catch {
            // These two mean that IPv6 is off.
            guard error.code == EAFNOSUPPORT || error.code == EADDRNOTAVAIL else { throw error }
        }
        do throws(Errno) {
            for socket in sockets {
                watches.append(try loop.watch(socket, for: .read) { _ in self.accept(socket) })
            }
        } catch {
            close()
            throw error
        }
    }

    func close() {
        for watch in watches { watch.cancel() }
        for socket in sockets { socket.shutDown() }
        (watches, sockets) = ([], [])
        resumption.cancel()
    }

    private static func listen(_ family: IPAddress.Family, port: UInt16, loopbackOnly: Bool)
        throws(Errno) -> Descriptor
    {
        let socket = try Descriptor.socket(family, SOCK_STREAM)
        // Connections from before a restart must not keep the port.
        try socket.set(SOL_SOCKET, SO_REUSEADDR, to: 1)
        if family == .v6 { try socket.set(IPPROTO_IPV6, IPV6_V6ONLY, to: 1) }
        try socket.bind(
            to: SocketAddress(loopbackOnly ? .loopback(family) : IPAddress(family), port: port))
        try systemCall { Glibc.listen(socket.raw, SOMAXCONN) }
        return socket
    }

    private func watch(_ interest: Readiness) {
        for watch in watches { watch.interest = interest }
    }

    private func accept(_ listener: Descriptor) {
        for _ in 0..<Self.acceptsPerTurn where !watches.isEmpty {
            do {
                let socket = try Descriptor { cnet_accept(listener.raw) }
                isFailing = false
                onAccept?(socket)
            } catch {
                if error.code == EAGAIN { return }
                if error.code == ECONNABORTED { continue }
                // The caller still waits, so the socket would be ready again at once.
                watch([])
                resumption.set(after: Self.pause)
                if !isFailing { onFailure?(error) }
                isFailing = true
                return
            }
        }
    }
}
