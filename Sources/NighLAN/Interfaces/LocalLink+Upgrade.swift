import NighCore
import NighMDNS

/// Which addresses a connection may move to, given the links that the LAN medium uses.
extension [LocalLink] {
    /// Peers try them one by one, and a container host has hundreds.
    private static let addressesPerFamily = 4
    /// Below it are the system's services, and never a peer.
    private static let lowestPort: UInt16 = 1024

    /// IPv6 first, as Google's engine orders them.
    var addressesToOffer: [IPAddress] {
        [IPAddress.Family.v6, .v4].flatMap { family in
            flatMap { $0.addresses(of: family) }.filter(\.mayBeOffered)
                .prefix(Self.addressesPerFamily)
        }
    }

    /// The peer chose these, so they must lead to a neighbour: not into this host, and not
    /// through a router.
    func targets(among offered: [OfferedAddress], own: [IPAddress]) -> [SocketAddress] {
        offered.compactMap { address in
            guard let ip = IPAddress(address.ip), ip.mayBeOffered, !own.contains(ip),
                address.port >= Self.lowestPort,
                let link = first(where: { !$0.isLoopback && $0.isOnLink(ip) })
            else { return nil }
            return SocketAddress(ip, port: address.port, link: link.index)
        }
    }
}

extension IPAddress {
    /// One loopback or link-local address makes Google's engine drop the whole offer.
    fileprivate var mayBeOffered: Bool {
        isUnicast && !isLoopback && !needsScope
            && !(family == .v4 && bytes.starts(with: [169, 254]))
    }
}
