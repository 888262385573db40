import CNet
import Glibc
import NighCore
import NighMDNS
import NighSystem

/// A network interface, as the kernel described it.
struct Interface: Equatable {
    let name: String
    let isLoopback: Bool
    /// Up, with a carrier.
    let isRunning: Bool
    private let takesMulticast: Bool
    private(set) var link: LocalLink

    /// Nil unless the message is about an interface.
    init?(_ message: NetlinkMessage) {
        // A bridge sends messages of its own family about its ports.
        guard message.type == RTM_NEWLINK, let (head, attributes) = message.content(ifinfomsg.self),
            head.ifi_family == AF_UNSPEC, let name = attributes[Int(IFLA_IFNAME)]
        else { return nil }
        func has(_ flag: some BinaryInteger) -> Bool { head.ifi_flags & UInt32(flag) != 0 }
        self.name = String(decoding: name.prefix { $0 != 0 }, as: UTF8.self)
        isLoopback = has(IFF_LOOPBACK)
        isRunning = has(IFF_UP) && has(CNET_IFF_LOWER_UP) && !has(CNET_IFF_DORMANT)
        // Loopback carries multicast without the flag. A port's packets go to its bridge or bond.
        takesMulticast = isLoopback || has(IFF_MULTICAST) && attributes[Int(IFLA_MASTER)] == nil
        link = LocalLink(index: Int(head.ifi_index))
    }

    /// The link as mDNS uses it, or nil if mDNS cannot.
    var multicastLink: LocalLink? {
        var link = link
        // The kernel has no route for IPv6 multicast on loopback.
        if isLoopback { link.addresses.removeAll { $0.family == .v6 || !$0.isLoopback } }
        return isRunning && takesMulticast && !link.addresses.isEmpty ? link : nil
    }

    /// Whether `address` is a neighbour's on this link, or this host's own.
    func isOnLink(_ address: SocketAddress) -> Bool {
        address.ip.needsScope ? address.link == link.index : link.isOnLink(address.ip)
    }

    func owns(_ address: SocketAddress) -> Bool {
        guard !address.ip.isLoopback else { return isLoopback }
        return link.addresses.contains(address.ip) && isOnLink(address)
    }

    /// Every interface of this host, in the order of their indexes.
    static func all() throws(Errno) -> [Interface] {
        for _ in 0..<4 {
            do { return try list() } catch  where error.code == EINTR { continue }
        }
        return try list()
    }

    private static func list() throws(Errno) -> [Interface] {
        let netlink = try Netlink()
        var interfaces: [Int: Interface] = [:]
        for interface in try netlink.dump(RTM_GETLINK, head: ifinfomsg()).compactMap(Self.init) {
            interfaces[interface.link.index] = interface
        }
        for message in try netlink.dump(RTM_GETADDR, head: ifaddrmsg()) {
            guard let (head, attributes) = message.content(ifaddrmsg.self) else { continue }
            interfaces[Int(head.ifa_index)]?.add(head, attributes)
        }
        return interfaces.values.sorted { $0.link.index < $1.link.index }
    }

    private mutating func add(_ head: ifaddrmsg, _ attributes: [Int: ArraySlice<UInt8>]) {
        func address(_ type: Int) -> IPAddress? {
            attributes[type].flatMap { IPAddress(Array($0)) }
        }
        // Until duplicate detection has passed, an address can neither send nor receive.
        guard Int32(head.ifa_flags) & (IFA_F_TENTATIVE | IFA_F_DADFAILED) == 0,
            let network = address(Int(IFA_ADDRESS))
        else { return }
        // The two differ on a point-to-point link.
        let own = address(Int(IFA_LOCAL)) ?? network
        link.addresses.insert(own, at: own.needsScope ? 0 : link.addresses.count)
        link.subnets.append(Subnet(network, bits: Int(head.ifa_prefixlen)))
    }
}

extension Errno {
    var explainingInterfaceList: NighError {
        explaining("cannot list the network interfaces through netlink", otherwise: .unavailable)
    }
}
