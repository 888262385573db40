import Glibc
import NighCore
import NighMDNS

extension SocketAddress {
    /// As a person would type it.
    var text: String {
        let host = withUnsafeTemporaryAllocation(of: CChar.self, capacity: 64) { buffer in
            inet_ntop(ip.family == .v4 ? AF_INET : AF_INET6, ip.bytes, buffer.baseAddress, 64)
                .map { String(cString: $0) } ?? ""
        }
        guard ip.family == .v6 else { return "\(host):\(port)" }
        return ip.needsScope ? "[\(host)%\(interfaceName(link))]:\(port)" : "[\(host)]:\(port)"
    }

    /// Takes numeric addresses only: looking a name up would block.
    package init(parsing typed: String) throws(NighError) {
        func invalid(_ cause: String) -> NighError {
            NighError(
                .invalidArgument,
                "the address \(String(typed.prefix(80)).quoted) \(cause); write it like "
                    + "192.0.2.7:4000, [2001:db8::7]:4000 or [fe80::7%wlan0]:4000")
        }
        let text = typed.trimmed
        guard text.unicodeScalars.allSatisfy(\.isPrintable) else {
            throw invalid("has a control character")
        }
        guard let colon = text.lastIndex(of: ":"), text.last != "]" else {
            throw invalid("has no port")
        }
        var host = text[..<colon]
        let isBracketed = host.first == "[" && host.last == "]"
        if isBracketed { host = host.dropFirst().dropLast() }
        let parts = host.split(separator: "%", maxSplits: 1, omittingEmptySubsequences: false)
        guard isBracketed || !host.contains(":") else {
            throw invalid("needs square brackets around an IPv6 address, and then a port")
        }
        guard let ip = IPAddress(parsing: String(parts[0])) else {
            throw invalid("is not a numeric IP address (host names are not looked up)")
        }
        guard ip.isUnicast else { throw invalid("is not the address of one device") }
        guard let port = UInt16(text[colon...].dropFirst()), port != 0 else {
            throw invalid("needs a port from 1 to 65535")
        }
        var link: UInt32 = 0
        if let scope = parts.dropFirst().first.map(String.init) {
            link = UInt32(scope) ?? if_nametoindex(scope)
            guard link != 0 else { throw invalid("names an interface that does not exist") }
        } else if ip.needsScope {
            throw invalid("is link-local, so it needs % and the interface that leads to it")
        }
        self.init(ip, port: port, link: Int(clamping: link))
    }
}

extension IPAddress {
    fileprivate init?(parsing text: String) {
        var bytes = [UInt8](repeating: 0, count: 16)
        if inet_pton(AF_INET, text, &bytes) == 1 {
            self.init(Array(bytes.prefix(4)))
        } else if inet_pton(AF_INET6, text, &bytes) == 1 {
            let isMapped = bytes.starts(with: [UInt8](repeating: 0, count: 10) + [0xff, 0xff])
            self.init(isMapped ? Array(bytes.suffix(4)) : bytes)
        } else {
            return nil
        }
    }
}

/// The name of an interface, or its index if it is gone.
func interfaceName(_ index: Int) -> String {
    withUnsafeTemporaryAllocation(of: CChar.self, capacity: Int(IF_NAMESIZE)) { buffer in
        if_indextoname(UInt32(clamping: index), buffer.baseAddress).map { String(cString: $0) }
            ?? String(index)
    }
}
