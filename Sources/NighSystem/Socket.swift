import Glibc
import NighCore

/// Calls for sockets of any family. None blocks, and every socket closes on exec.
extension Descriptor {
    package static func socket(domain: Int32, _ type: __socket_type, protocol number: Int32 = 0)
        throws(Errno) -> Descriptor
    {
        let type = Int32(type.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
        return try Descriptor { Glibc.socket(domain, type, number) }
    }

    /// Holds a name against the machine's other contexts until the descriptor is closed, even by a
    /// crash. Throws EADDRINUSE if one of them has it. The socket takes no connections.
    package static func claim(_ name: String) throws(Errno) -> Descriptor {
        let socket = try socket(domain: AF_UNIX, SOCK_STREAM)
        let family = withUnsafeBytes(of: sa_family_t(AF_UNIX), Array.init)
        try systemCall {
            (family + "\0nigh/1/\(name)".utf8).withUnsafeBytes {
                let address = $0.baseAddress?.assumingMemoryBound(to: sockaddr.self)
                return Glibc.bind(socket.raw, address, socklen_t($0.count))
            }
        }
        return socket
    }

    /// Why a connection failed, once the socket is ready.
    package var pendingError: Errno? {
        do {
            let code = try option(SOL_SOCKET, SO_ERROR, as: Int32(0))
            return code == 0 ? nil : Errno(code)
        } catch {
            return error
        }
    }

    /// What `poll` says now, such as `POLLOUT` and `POLLHUP`.
    package var pollEvents: Int32 {
        var request = pollfd(fd: raw, events: Int16(POLLIN | POLLOUT), revents: 0)
        return poll(&request, 1, 0) > 0 ? Int32(request.revents) : 0
    }

    package func option<Value: BitwiseCopyable>(_ level: Int32, _ option: Int32, as zero: Value)
        throws(Errno) -> Value
    {
        var value = zero
        var length = socklen_t(MemoryLayout<Value>.size)
        try systemCall {
            withUnsafeMutablePointer(to: &value) { getsockopt(raw, level, option, $0, &length) }
        }
        return value
    }

    package func set(_ level: some BinaryInteger, _ option: Int32, to value: Int32) throws(Errno) {
        try set(level, option, toBytesOf: value)
    }

    package func set(_ level: some BinaryInteger, _ option: Int32, toBytesOf value: some Any)
        throws(Errno)
    {
        try systemCall {
            withUnsafeBytes(of: value) {
                setsockopt(raw, Int32(level), option, $0.baseAddress, socklen_t($0.count))
            }
        }
    }

    /// Ends a connection or a listener even if a forked child holds a copy, as closing would not.
    package func shutDown() { shutdown(raw, Int32(SHUT_RDWR)) }
}
