/// This host's place on one link.
package struct LocalLink: Equatable, Sendable {
    /// The index of the interface.
    package let index: Int
    /// This host's addresses, the preferred ones first.
    package var addresses: [IPAddress]
    package var subnets: [Subnet]

    package init(index: Int, addresses: [IPAddress] = [], subnets: [Subnet] = []) {
        self.index = index
        self.addresses = addresses
        self.subnets = subnets
    }

    package var isLoopback: Bool { addresses.contains(where: \.isLoopback) }

    package func addresses(of family: IPAddress.Family) -> [IPAddress] {
        addresses.filter { $0.family == family }
    }

    /// Whether `address` is a neighbour's, or this host's own (RFC 6762, section 11).
    package func isOnLink(_ address: IPAddress) -> Bool {
        address.needsScope || addresses.contains(address)
            || subnets.contains { $0.contains(address) }
    }

    /// Whether to call an address that was advertised here. Anyone can forge one, so it must not
    /// lead into this host or out to the internet. Private addresses beyond the link are what an
    /// mDNS reflector relays.
    func mayDial(_ address: IPAddress) -> Bool {
        guard address.isUnicast, isLoopback || !address.isLoopback else { return false }
        return !addresses(of: address.family).isEmpty && (isOnLink(address) || address.isPrivate)
    }
}
