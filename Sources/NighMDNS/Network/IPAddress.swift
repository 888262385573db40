package struct IPAddress: Hashable, Sendable {
    package enum Family: CaseIterable, Comparable, Sendable {
        case v4, v6
    }

    /// 4 or 16 of them, in network order.
    package let bytes: [UInt8]

    package init?(_ bytes: [UInt8]) {
        guard bytes.count == 4 || bytes.count == 16 else { return nil }
        self.bytes = bytes
    }

    /// The address with zeros between `head` and `tail`.
    package init(_ family: Family, _ head: [UInt8] = [], ending tail: [UInt8] = []) {
        let gap = (family == .v4 ? 4 : 16) - head.count - tail.count
        bytes = head + [UInt8](repeating: 0, count: gap) + tail
    }

    package static func loopback(_ family: Family) -> IPAddress {
        IPAddress(family, family == .v4 ? [127] : [], ending: [1])
    }

    package var family: Family { bytes.count == 4 ? .v4 : .v6 }

    package var isLoopback: Bool { family == .v4 ? bytes[0] == 127 : self == .loopback(.v6) }

    /// An IPv6 link-local address, which means nothing without its interface.
    package var needsScope: Bool { family == .v6 && bytes[0] == 0xfe && bytes[1] & 0xc0 == 0x80 }

    /// False for the unspecified address, multicast, broadcast and IPv4 dressed as IPv6.
    package var isUnicast: Bool {
        isLoopback || (bytes[0] != 0 && bytes[0] < (family == .v4 ? 224 : 255))
    }

    /// RFC 1918 and RFC 4193.
    var isPrivate: Bool { Subnet.privateRanges.contains { $0.contains(self) } }
}

package struct Subnet: Hashable, Sendable {
    fileprivate static let privateRanges = [
        Subnet(IPAddress(.v4, [10]), bits: 8), Subnet(IPAddress(.v4, [172, 16]), bits: 12),
        Subnet(IPAddress(.v4, [192, 168]), bits: 16), Subnet(IPAddress(.v6, [0xfc]), bits: 7),
    ]

    private let base: IPAddress
    private let bits: Int

    package init(_ base: IPAddress, bits: Int) {
        self.base = base
        self.bits = bits
    }

    package func contains(_ address: IPAddress) -> Bool {
        address.family == base.family
            && base.bytes.indices.allSatisfy { index in
                let ignored = max(8 * (index + 1) - bits, 0)
                return (address.bytes[index] ^ base.bytes[index]) >> ignored == 0
            }
    }
}

/// A port at an address, as reached through one interface.
package struct SocketAddress: Hashable, Sendable {
    package let ip: IPAddress
    package let port: UInt16
    /// The index of the interface, or 0 to leave that to the routing table.
    package var link: Int

    package init(_ ip: IPAddress, port: UInt16, link: Int = 0) {
        self.ip = ip
        self.port = port
        self.link = link
    }
}
