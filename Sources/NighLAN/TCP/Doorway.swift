import Glibc
import NighCore
import NighMDNS
import NighSystem

/// Decides where an advertiser listens and whom it lets in.
final class Doorway {
    /// A port that the system chose for IPv4 may be taken in IPv6.
    private static let portAttempts = 8

    var onLink: ((TCPLink) -> Void)?
    var onFailure: ((NighError) -> Void)?

    private let fixedPort: UInt16?
    private let filter: InterfaceFilter
    private let loop: EventLoop
    private let log: Log
    private var listener: Listener?
    /// The port in use or, while closed, the one to ask for again: peers may have cached it.
    private var lastPort: UInt16 = 0

    init(port: UInt16, filter: InterfaceFilter, loop: EventLoop, log: Log) {
        fixedPort = port == 0 ? nil : port
        self.filter = filter
        self.loop = loop
        self.log = log
    }

    /// Listens if it does not yet, and returns the port. Call it again when the interfaces change:
    /// it keeps to loopback until another chosen interface exists.
    func open(on monitor: InterfaceMonitor) throws(NighError) -> UInt16 {
        let loopbackOnly =
            !filter.allowsAll
            && monitor.interfaces.allSatisfy { $0.isLoopback || !filter.allows($0.name) }
        if let listener, loopbackOnly || !listener.isLoopbackOnly { return listener.port }
        let wasOpen = listener != nil
        close()
        do {
            try listen(loopbackOnly: loopbackOnly, monitor: monitor)
        } catch {
            if wasOpen { try? listen(loopbackOnly: true, monitor: monitor) }
            throw explain(error)
        }
        return lastPort
    }

    func close() { listener.take()?.close() }

    private func listen(loopbackOnly: Bool, monitor: InterfaceMonitor) throws(Errno) {
        var port = fixedPort ?? lastPort
        var attempts = fixedPort == nil ? Self.portAttempts : 1
        while listener == nil {
            do {
                listener = try Listener(port: port, loopbackOnly: loopbackOnly, loop: loop)
            } catch {
                attempts -= 1
                guard error.code == EADDRINUSE, attempts > 0 else { throw error }
                port = 0
            }
        }
        lastPort = listener?.port ?? port
        listener?.onAccept = { [weak self] in self?.admit($0, monitor: monitor) }
        listener?.onFailure = { [weak self] in self?.report($0) }
    }

    private func explain(_ error: Errno) -> NighError {
        guard let fixedPort else {
            return error.explaining("cannot listen for TCP connections", otherwise: .unavailable)
        }
        let cause = "cannot listen on TCP port \(fixedPort)"
        return switch error.code {
        case EADDRINUSE:
            NighError(
                .addressInUse,
                "\(cause): it is already in use; stop what holds it (ss -tlpn names it), or "
                    + "choose another port")
        case EACCES: NighError(.unavailable, "\(cause): \(error); choose a port from 1024 up")
        default: error.explaining(cause, otherwise: .unavailable)
        }
    }

    private func report(_ error: Errno) {
        onFailure?(error.explaining("cannot take a connection", otherwise: .exhausted))
    }

    private func admit(_ socket: Descriptor, monitor: InterfaceMonitor) {
        // A caller that has already gone has no address.
        guard let remote = socket.remoteAddress, let local = socket.localAddress else { return }
        monitor.catchUp()
        if let objection = objection(to: remote, calling: local, among: monitor.interfaces) {
            log(.warning, "refused a connection from \(remote.text): \(objection)")
            return socket.shutDown()
        }
        do { onLink?(try TCPLink(socket, to: remote, loop: loop)) } catch { report(error) }
    }

    private func objection(
        to remote: SocketAddress, calling local: SocketAddress, among interfaces: [Interface]
    ) -> String? {
        // Linux answers for any of its addresses on any interface, so both ends count.
        let near = interfaces.filter { $0.isOnLink(remote) }
        for involved in [near, interfaces.filter { $0.owns(local) }] {
            guard let first = involved.first, !involved.contains(where: { filter.allows($0.name) })
            else { continue }
            return "\(first.name) is not among the chosen interfaces (\(filter)); add it to allow "
                + "this"
        }
        guard near.isEmpty, fixedPort == nil else { return nil }
        return "it is not on a local link; set a fixed port (--port) to allow peers beyond a router"
    }
}
