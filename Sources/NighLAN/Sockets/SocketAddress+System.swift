import Glibc
import NighMDNS

extension SocketAddress {
    /// The address that `fill` stores, if it succeeds.
    init?(filledBy fill: (UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Bool)
    {
        var storage = sockaddr_in6()
        var length = socklen_t(MemoryLayout<sockaddr_in6>.size)
        let isFilled = withUnsafeMutablePointer(to: &storage) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { fill($0, &length) }
        }
        let isIPv4 = storage.sin6_family == AF_INET
        let bytes =
            isIPv4
            ? withUnsafeBytes(of: storage) {
                Self.bytes(of: $0.load(as: sockaddr_in.self).sin_addr)
            }
            : Self.bytes(of: storage.sin6_addr)
        guard isFilled, let ip = IPAddress(bytes) else { return nil }
        // Both families keep the port in the same place.
        self.init(
            ip, port: UInt16(bigEndian: storage.sin6_port),
            link: isIPv4 ? 0 : Int(storage.sin6_scope_id))
    }

    func withSystemAddress<Value>(_ body: (UnsafePointer<sockaddr>, socklen_t) -> Value) -> Value {
        func pass<Address>(_ address: Address) -> Value {
            withUnsafePointer(to: address) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                    body($0, socklen_t(MemoryLayout<Address>.size))
                }
            }
        }
        guard ip.family == .v6 else {
            var address = sockaddr_in()
            address.sin_family = sa_family_t(AF_INET)
            address.sin_port = port.bigEndian
            address.sin_addr = ip.system()
            return pass(address)
        }
        // The kernel ignores the scope of an address that needs none.
        return pass(
            sockaddr_in6(
                sin6_family: sa_family_t(AF_INET6), sin6_port: port.bigEndian, sin6_flowinfo: 0,
                sin6_addr: ip.system(), sin6_scope_id: UInt32(clamping: link)))
    }

    private static func bytes(of value: some Any) -> [UInt8] {
        withUnsafeBytes(of: value, Array.init)
    }
}

extension IPAddress {
    /// The `in_addr` or `in6_addr`, whichever is the address's family.
    func system<Address>() -> Address {
        bytes.withUnsafeBytes { $0.loadUnaligned(as: Address.self) }
    }
}
