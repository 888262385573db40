import CNet
import Glibc
import NighCore
import NighSystem

/// One routing message from the kernel.
struct NetlinkMessage {
    let header: nlmsghdr
    private let body: ArraySlice<UInt8>

    static func split(_ datagram: ArraySlice<UInt8>) -> [NetlinkMessage] {
        datagram.netlinkItems { (header: nlmsghdr) in Int(clamping: header.nlmsg_len) }
            .map { NetlinkMessage(header: $0.header, body: $0.body) }
    }

    var type: Int { Int(header.nlmsg_type) }

    /// The structure at the start of the body, and the attributes after it, by type.
    func content<Head: BitwiseCopyable>(_: Head.Type)
        -> (head: Head, attributes: [Int: ArraySlice<UInt8>])?
    {
        guard let head: Head = body.leading() else { return nil }
        let items = body.dropFirst(MemoryLayout<Head>.size)
            .netlinkItems { (header: rtattr) in Int(header.rta_len) }
        return (head, Dictionary(items.map { (Int($0.header.rta_type), $0.body) }) { $1 })
    }
}

/// A routing socket.
struct Netlink {
    /// The kernel makes no part of a dump larger.
    private static let datagramLimit = 32 << 10

    let socket: Descriptor

    /// `groups` selects the notifications to get.
    init(groups: Int32 = 0) throws(Errno) {
        let socket = try Descriptor.socket(domain: AF_NETLINK, SOCK_RAW, protocol: NETLINK_ROUTE)
        var address = sockaddr_nl()
        address.nl_family = sa_family_t(AF_NETLINK)
        address.nl_groups = UInt32(groups)
        try systemCall {
            withUnsafePointer(to: address) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                    bind(socket.raw, $0, socklen_t(MemoryLayout<sockaddr_nl>.size))
                }
            }
        }
        self.socket = socket
    }

    /// Throws EAGAIN if nothing waits, and ENOBUFS if notifications were dropped.
    func receive() throws(Errno) -> [NetlinkMessage] {
        let buffer = Buffer(capacity: Self.datagramLimit)
        let count = try systemCall {
            recv(socket.raw, buffer.memory.baseAddress, buffer.capacity, 0)
        }
        return NetlinkMessage.split(Bytes(buffer, 0..<count).array[...])
    }

    /// Every object of a kind, or EINTR if they changed meanwhile. The kernel makes each part of
    /// its answer as the one before is read, so nothing waits.
    func dump(_ request: Int, head: some BitwiseCopyable) throws(Errno) -> [NetlinkMessage] {
        var header = nlmsghdr()
        header.nlmsg_len = UInt32(MemoryLayout<nlmsghdr>.size + MemoryLayout.size(ofValue: head))
        header.nlmsg_type = UInt16(request)
        header.nlmsg_flags = UInt16(NLM_F_REQUEST | NLM_F_ROOT | NLM_F_MATCH)
        let bytes = withUnsafeBytes(of: header, Array.init) + withUnsafeBytes(of: head, Array.init)
        try systemCall { send(socket.raw, bytes, bytes.count, 0) }
        var objects: [NetlinkMessage] = []
        while true {
            for message in try receive() {
                if Int32(message.header.nlmsg_flags) & NLM_F_DUMP_INTR != 0 { throw Errno(EINTR) }
                if message.type == NLMSG_DONE { return objects }
                if message.type == NLMSG_ERROR {
                    throw Errno(message.content(nlmsgerr.self).map { 0 &- $0.head.error } ?? EPROTO)
                }
                objects.append(message)
            }
        }
    }
}

extension ArraySlice<UInt8> {
    fileprivate func leading<Value: BitwiseCopyable>() -> Value? {
        guard count >= MemoryLayout<Value>.size else { return nil }
        return withUnsafeBytes { $0.loadUnaligned(as: Value.self) }
    }

    /// Splits a run of items, each with a header that gives its length, and padded to four bytes.
    fileprivate func netlinkItems<Header: BitwiseCopyable>(length: (Header) -> Int)
        -> [(header: Header, body: ArraySlice<UInt8>)]
    {
        let headerSize = MemoryLayout<Header>.size
        var items: [(header: Header, body: ArraySlice<UInt8>)] = []
        var rest = self
        while let header: Header = rest.leading(), case let size = length(header),
            size >= headerSize, size <= rest.count
        {
            items.append((header, rest.prefix(size).dropFirst(headerSize)))
            rest = rest.dropFirst((size + 3) & ~3)
        }
        return items
    }
}
