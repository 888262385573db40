import Glibc
import NighMDNS
import NighSystem

/// Socket calls. None blocks, and every socket closes on exec.
extension Descriptor {
    static func socket(domain: Int32, _ type: __socket_type, protocol number: Int32 = 0)
        throws(Errno) -> Descriptor
    {
        let type = Int32(type.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
        return try Descriptor { Glibc.socket(domain, type, number) }
    }

    static func socket(_ family: IPAddress.Family, _ type: __socket_type) throws(Errno)
        -> Descriptor
    {
        try socket(domain: family == .v4 ? AF_INET : AF_INET6, type)
    }

    var localAddress: SocketAddress? { SocketAddress { getsockname(raw, $0, $1) == 0 } }
    var remoteAddress: SocketAddress? { SocketAddress { getpeername(raw, $0, $1) == 0 } }

    /// Why a connection failed, once the socket is ready.
    var pendingError: Errno? {
        var code: Int32 = 0
        var length = socklen_t(MemoryLayout<Int32>.size)
        if getsockopt(raw, SOL_SOCKET, SO_ERROR, &code, &length) != 0 { code = errno }
        return code == 0 ? nil : Errno(code)
    }

    func set(_ level: some BinaryInteger, _ option: Int32, to value: Int32) throws(Errno) {
        try set(level, option, toBytesOf: value)
    }

    func set(_ level: some BinaryInteger, _ option: Int32, toBytesOf value: some Any)
        throws(Errno)
    {
        try systemCall {
            withUnsafeBytes(of: value) {
                setsockopt(raw, Int32(level), option, $0.baseAddress, socklen_t($0.count))
            }
        }
    }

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

    /// Ends a connection or a listener even if a forked child holds a copy, as closing would not.
    func shutDown() { shutdown(raw, Int32(SHUT_RDWR)) }
}
