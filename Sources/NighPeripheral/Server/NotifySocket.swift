import Glibc
import NighCore
import NighGATT
import NighSystem

/// This side of the socket pair through which bluetoothd takes the updates for one subscriber.
final class NotifySocket: UpdateSocket {
    enum Event {
        case writable
        case confirmed
        case closed(hadUnread: Bool)
    }

    /// A few dozen updates: enough to keep bluetoothd busy between two turns of the loop.
    private static let bufferSize: Int32 = 16 << 10

    private let descriptor: Descriptor
    private var watch: Watch?
    /// Whether anything was sent since it was last seen empty.
    private var wasUsed = false
    /// The kernel says only once that the other end closed with data unread.
    private var wasReset = false

    /// Returns it with the end for bluetoothd.
    static func pair(loop: EventLoop, handler: @escaping (Event) -> Void) throws(Errno) -> (
        NotifySocket, Descriptor
    ) {
        var ends: [Int32] = [-1, -1]
        let type = SOCK_SEQPACKET.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
        try systemCall { socketpair(AF_UNIX, Int32(type), 0, &ends) }
        let (near, far) = (try Descriptor { ends[0] }, try Descriptor { ends[1] })
        var size = bufferSize
        setsockopt(near.raw, SOL_SOCKET, SO_SNDBUF, &size, socklen_t(MemoryLayout<Int32>.size))
        let socket = NotifySocket(near)
        socket.watch = try loop.watch(near, for: .read) { socket.handle($0, handler) }
        return (socket, far)
    }

    private init(_ descriptor: Descriptor) { self.descriptor = descriptor }

    var isDrained: Bool {
        var unread: Int32 = 0
        if wasUsed, ioctl(descriptor.raw, UInt(TIOCOUTQ), &unread) == 0, unread > 0 { return false }
        wasUsed = false
        return true
    }

    func send(_ value: ArraySlice<UInt8>) -> Bool {
        guard let watch, !watch.interest.contains(.write) else { return false }
        do {
            try systemCall {
                value.withUnsafeBytes {
                    Glibc.send(descriptor.raw, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
                }
            }
            wasUsed = true
            return true
        } catch {
            if error.code == ECONNRESET { wasReset = true }
            watch.interest = [.read, .write]
            return false
        }
    }

    func close() { watch.take()?.cancel() }

    private func handle(_ ready: Readiness, _ handler: (Event) -> Void) {
        if ready.contains(.read) {
            var byte: UInt8 = 0
            do {
                guard try systemCall({ recv(descriptor.raw, &byte, 1, 0) }) > 0 else {
                    return end(handler)
                }
                handler(.confirmed)
            } catch {
                if error.code == ECONNRESET { wasReset = true }
                if error.code != EAGAIN { return end(handler) }
            }
        }
        guard ready.contains(.write), let watch else { return }
        watch.interest = .read
        handler(.writable)
    }

    private func end(_ handler: (Event) -> Void) {
        close()
        handler(.closed(hadUnread: wasReset))
    }
}
