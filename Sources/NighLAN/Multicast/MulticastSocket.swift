import Glibc
import NighCore
import NighMDNS
import NighSystem

/// A UDP socket for mDNS in one family on one link. With a socket for each, none comes near the
/// kernel's limit on memberships, and a flood on one link fills no other's queue.
final class MulticastSocket {
    enum Role {
        /// On port 5353, in the group.
        case member
        /// On a port of its own, for one-shot queries and their answers.
        case oneShot
    }

    typealias Handler = (Bytes, SocketAddress) -> Void

    private static let datagramsPerTurn = 16
    /// RFC 6762, section 11.
    private static let hopLimit: Int32 = 255

    let group: SocketAddress
    private let socket: Descriptor
    private var watch: Watch?

    /// `address` is this host's on the link.
    init(
        _ role: Role, address: IPAddress, link: Int, loop: EventLoop, handler: @escaping Handler
    ) throws(Errno) {
        group = SocketAddress(
            MulticastDNS.group(address.family), port: MulticastDNS.port, link: link)
        socket = try .socket(address.family, SOCK_DGRAM)
        if address.family == .v4 {
            try configureIPv4(role, source: address)
        } else {
            try configureIPv6(role)
        }
        // This comes second, since a tied socket refuses IP_UNICAST_IF.
        if role == .member {
            try socket.set(SOL_SOCKET, SO_REUSEADDR, to: 1)
            // Some responders share only through SO_REUSEPORT. The kernel may hand a packet to any
            // of the sockets that do, so it is safe only among those of one interface.
            if socket.tie(to: link) { try socket.set(SOL_SOCKET, SO_REUSEPORT, to: 1) }
        }
        // Bound to the group, it takes no unicast from avahi or systemd-resolved.
        try socket.bind(to: role == .member ? group : SocketAddress(address, port: 0, link: link))
        watch = try loop.watch(socket, for: .read) { _ in self.receive(handler) }
    }

    func close() { watch.take()?.cancel() }

    func send(_ bytes: [UInt8], to destination: SocketAddress) throws(Errno) {
        try systemCall {
            destination.withSystemAddress { sendto(socket.raw, bytes, bytes.count, 0, $0, $1) }
        }
    }

    private func configureIPv4(_ role: Role, source: IPAddress) throws(Errno) {
        let membership = ip_mreqn(
            imr_multiaddr: group.ip.system(), imr_address: source.system(),
            imr_ifindex: Int32(group.link))
        try socket.set(IPPROTO_IP, IP_MULTICAST_IF, toBytesOf: membership)
        try socket.set(IPPROTO_IP, IP_UNICAST_IF, to: Int32(group.link).bigEndian)
        try socket.set(IPPROTO_IP, IP_MULTICAST_TTL, to: Self.hopLimit)
        try socket.set(IPPROTO_IP, IP_TTL, to: Self.hopLimit)
        // Otherwise it would hear every link on which any program has joined.
        try socket.set(IPPROTO_IP, IP_MULTICAST_ALL, to: 0)
        if role == .member { try socket.set(IPPROTO_IP, IP_ADD_MEMBERSHIP, toBytesOf: membership) }
    }

    private func configureIPv6(_ role: Role) throws(Errno) {
        let membership = ipv6_mreq(
            ipv6mr_multiaddr: group.ip.system(), ipv6mr_interface: UInt32(group.link))
        try socket.set(IPPROTO_IPV6, IPV6_MULTICAST_IF, to: Int32(group.link))
        try socket.set(IPPROTO_IPV6, IPV6_MULTICAST_HOPS, to: Self.hopLimit)
        try socket.set(IPPROTO_IPV6, IPV6_UNICAST_HOPS, to: Self.hopLimit)
        if role == .member { try socket.set(IPPROTO_IPV6, IPV6_JOIN_GROUP, toBytesOf: membership) }
    }

    private func receive(_ handler: Handler) {
        for _ in 0..<Self.datagramsPerTurn where watch != nil {
            // The spare byte lets the parser tell a packet that is too large.
            let buffer = Buffer(capacity: Message.sizeLimit + 1)
            var count = 0
            let source = SocketAddress {
                count = recvfrom(socket.raw, buffer.memory.baseAddress, buffer.capacity, 0, $0, $1)
                return count >= 0
            }
            guard var source else { return }
            source.link = group.link
            handler(Bytes(buffer, 0..<count), source)
        }
    }
}
