import Glibc
import NighMDNS
import NighSystem

/// Calls for IP sockets. None blocks.
extension Descriptor {
    static func socket(_ family: IPAddress.Family, _ type: __socket_type) throws(Errno)
        -> Descriptor
    {
        try socket(domain: family == .v4 ? AF_INET : AF_INET6, type)
    }

    var localAddress: SocketAddress? { SocketAddress { getsockname(raw, $0, $1) == 0 } }
    var remoteAddress: SocketAddress? { SocketAddress { getpeername(raw, $0, $1) == 0 } }

    /// Confines the socket to one interface, if it may: before Linux 5.7 that takes privilege.
    @discardableResult
    func tie(to link: Int) -> Bool {
        (try? set(SOL_SOCKET, SO_BINDTOIFINDEX, to: Int32(clamping: link))) != nil
    }

    func bind(to address: SocketAddress) throws(Errno) {
        try systemCall { address.withSystemAddress { Glibc.bind(raw, $0, $1) } }
    }

    /// Only begins, for TCP.
    func connect(to address: SocketAddress) throws(Errno) {
        let result = address.withSystemAddress { Glibc.connect(raw, $0, $1) }
        if result != 0, errno != EINPROGRESS { throw Errno(errno) }
    }
}
