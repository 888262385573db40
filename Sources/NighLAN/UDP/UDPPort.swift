import Glibc
import NighCore
import NighMDNS
import NighSystem

/// UDP sockets on the port number of a driver's listener, so that one firewall rule covers both.
package final class UDPPort: DatagramPort {
    private struct Binding: Equatable {
        let port: UInt16
        let isLoopbackOnly: Bool
    }

    private static let datagramsPerTurn = 64
    /// Longer ones are cut, and then fail their check.
    private static let sizeLimit = 1500

    package var onDatagram: ((Bytes, DatagramAddress) -> Void)?

    private let driver: LANDriver
    private let log: Log
    private let scratch = Buffer(capacity: sizeLimit)
    private var binding: Binding?
    private var sockets: [IPAddress.Family: (descriptor: Descriptor, watch: Watch)] = [:]

    package init(beside driver: LANDriver, log: Log) {
        self.driver = driver
        self.log = log
    }

    deinit { close() }

    package func open() -> UInt16? {
        guard let monitor = driver.network?.monitor,
            let port = try? driver.doorway.open(on: monitor)
        else { return nil }
        let filter = driver.filter
        let wanted = Binding(
            port: port,
            isLoopbackOnly: !filter.allowsAll
                && monitor.interfaces.allSatisfy { $0.isLoopback || !filter.allows($0.name) })
        guard wanted != binding else { return port }
        close()
        binding = wanted
        for family in IPAddress.Family.allCases {
            do {
                try bind(family, wanted)
            } catch {
                // IPv6 may well be off.
                log(
                    family == .v4 ? .warning : .debug,
                    "cannot use UDP port \(port), so unreliable messages go over TCP: \(error)")
            }
        }
        return port
    }

    package func close() {
        for socket in sockets.values { socket.watch.cancel() }
        (sockets, binding) = ([:], nil)
    }

    package func address(ofHost remoteAddress: String, port: UInt16) -> DatagramAddress? {
        (try? SocketAddress(parsing: remoteAddress)).map {
            DatagramAddress(ip: $0.ip.bytes, port: port, scope: $0.link)
        }
    }

    package func send(_ datagram: Bytes, to address: DatagramAddress) {
        guard let ip = IPAddress(address.ip), let socket = sockets[ip.family]?.descriptor else {
            return
        }
        _ = SocketAddress(ip, port: address.port, link: address.scope).withSystemAddress {
            target, length in
            datagram.withUnsafeBytes {
                sendto(socket.raw, $0.baseAddress, $0.count, 0, target, length)
            }
        }
    }

    private func bind(_ family: IPAddress.Family, _ binding: Binding) throws(Errno) {
        let socket = try Descriptor.socket(family, SOCK_DGRAM)
        if family == .v6 { try socket.set(IPPROTO_IPV6, IPV6_V6ONLY, to: 1) }
        let ip = binding.isLoopbackOnly ? .loopback(family) : IPAddress(family)
        try socket.bind(to: SocketAddress(ip, port: binding.port))
        let watch = try driver.loop.watch(socket, for: .read) { [weak self] _ in
            self?.receive(on: socket)
        }
        sockets[family] = (socket, watch)
    }

    private func receive(on socket: Descriptor) {
        for _ in 0..<Self.datagramsPerTurn {
            var count = 0
            let source = SocketAddress {
                count = recvfrom(socket.raw, scratch.memory.baseAddress, Self.sizeLimit, 0, $0, $1)
                return count >= 0
            }
            guard let source else { return }
            onDatagram?(
                Bytes(copying: UnsafeRawBufferPointer(scratch[0..<count])),
                DatagramAddress(ip: source.ip.bytes, port: source.port, scope: source.link))
        }
    }
}
