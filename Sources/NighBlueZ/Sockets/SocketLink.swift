import CBluetooth
import Glibc
import NighCore
import NighDBus
import NighSystem

/// An RFCOMM stream, or an L2CAP channel's packets joined into one. The loop keeps it alive until
/// it is closed.
///
/// On older kernels an LE channel grants its peer credit whether or not anyone reads, and drops
/// what the socket cannot hold. So packets are read as they come, up to a limit.
package final class SocketLink: Link {
    /// What the kernel has queued cannot be overtaken. It doubles this and counts its own overhead,
    /// which leaves about 20 kB of data on L2CAP and 40 kB on RFCOMM. Half of it, which is when a
    /// socket becomes writable, must hold a packet of 8 kB.
    private static let sendBufferSize: Int32 = 48 << 10
    private static let receiveBufferSize: Int32 = 1 << 20
    private static let backlogLimit = 8 << 20
    private static let backlogItemCost = 64
    private static let smallestPacket = 23
    private static let lingerTime = Duration.seconds(5)
    /// Nothing signals that the send buffer is empty.
    private static let lingerPoll = Duration.milliseconds(20)

    package let medium: Medium
    package let remoteAddress: String
    /// About 60 ms of an EDR link. Each chunk ends in a part-filled radio packet.
    package let chunkSize = 16 << 10
    package var onReady: ((Readiness) -> Void)?

    private let scheduler: Scheduler
    private let beginClosing: () -> Registration
    private var socket: Descriptor?
    private var watch: Watch?
    private var interest: Readiness = []
    private var writeLimit: Int
    /// Room for the largest packet, or nil for a stream.
    private let staging: Buffer?
    private var backlog = Queue<[UInt8]>()
    private var backlogSize = 0
    /// How much of the first packet has been read.
    private var offset = 0
    private var ending: LinkResult?
    /// Whether bytes have come since the loop last found the socket ready.
    private var hasReceived = false
    private lazy var reminder = Alarm(on: scheduler) { [weak self] in self?.report([]) }

    /// `beginClosing` is called by `close`, and its result is canceled once the last bytes have left.
    package init(
        _ socket: Descriptor, medium: Medium, remoteAddress: String,
        packets mtu: (send: Int, receive: Int)?, loop: EventLoop,
        beginClosing: @escaping () -> Registration
    ) throws(Errno) {
        self.socket = socket
        self.medium = medium
        self.remoteAddress = remoteAddress
        self.beginClosing = beginClosing
        scheduler = loop.scheduler
        writeLimit = mtu.map { max($0.send, 1) } ?? .max
        staging = mtu.map { Buffer(capacity: max($0.receive, 1)) }
        try systemCall { fcntl(socket.raw, F_SETFL, O_NONBLOCK) }
        try socket.set(SOL_SOCKET, SO_SNDBUF, to: Self.sendBufferSize)
        if mtu != nil { try socket.set(SOL_SOCKET, SO_RCVBUF, to: Self.receiveBufferSize) }
        watch = try loop.watch(socket, for: []) { self.serve($0) }
        rewatch()
    }

    package func watch(_ interest: Readiness) {
        self.interest = interest
        rewatch()
    }

    package func expect(_ count: Int) {}

    package func read(into buffer: UnsafeMutableRawBufferPointer) -> LinkResult {
        guard let socket else { return .failed("the link is closed") }
        guard !buffer.isEmpty else { return .wouldBlock }
        guard staging != nil else { return receive(from: socket, into: buffer) }
        var count = 0
        while count < buffer.count, let packet = backlog.first {
            let part = packet[offset...].prefix(buffer.count - count)
            part.withUnsafeBytes {
                UnsafeMutableRawBufferPointer(rebasing: buffer[count...]).copyMemory(from: $0)
            }
            count += part.count
            offset += part.count
            guard offset == packet.count else { break }
            _ = backlog.pop()
            backlogSize -= packet.count + Self.backlogItemCost
            offset = 0
        }
        rewatch()
        return count > 0 ? .moved(count) : ending ?? .wouldBlock
    }

    package func write(_ bytes: UnsafeRawBufferPointer) -> LinkResult {
        guard let socket else { return .failed("the link is closed") }
        guard !bytes.isEmpty else { return .wouldBlock }
        var wasWritable = false
        while true {
            let size = min(bytes.count, writeLimit)
            do {
                return .moved(
                    try systemCall {
                        send(socket.raw, bytes.baseAddress, size, Int32(MSG_NOSIGNAL))
                    })
            } catch {
                guard error.code == EAGAIN else { return .failed(error.description) }
                guard staging != nil, size > Self.smallestPacket, socket.pollEvents & POLLOUT != 0
                else { return .wouldBlock }
                // A packet is queued whole or not at all. Cut into small frames, it can need more
                // than a writable socket has free, and would be tried without end.
                if wasWritable { writeLimit = max(size / 2, Self.smallestPacket) }
                wasWritable = true
            }
        }
    }

    package func close() {
        onReady = nil
        reminder.cancel()
        watch.take()?.cancel()
        backlog = Queue()
        guard let socket = socket.take() else { return }
        linger(socket, until: scheduler.now + Self.lingerTime, beginClosing())
    }

    /// Closing a channel drops what it has not yet sent.
    private func linger(_ socket: Descriptor, until end: Instant, _ closing: Registration) {
        let capacity = (try? socket.option(SOL_SOCKET, SO_SNDBUF, as: Int32(0))) ?? 0
        let isFamily = (try? socket.option(SOL_SOCKET, SO_DOMAIN, as: Int32(0))) == CBT_FAMILY
        if isFamily, (0..<capacity).contains(cbt_send_space(socket.raw)), scheduler.now < end,
            socket.pollEvents & POLLHUP == 0
        {
            return Alarm(on: scheduler) { self.linger(socket, until: end, closing) }
                .set(after: Self.lingerPoll)
        }
        socket.shutDown()
        closing.cancel()
    }

    private var hasInput: Bool { !backlog.isEmpty || ending != nil }

    private func rewatch() {
        guard let watch else { return }
        guard staging != nil else {
            watch.interest = interest
            return
        }
        let readsAhead = ending == nil && backlogSize < Self.backlogLimit
        watch.interest = interest.intersection(.write).union(readsAhead ? .read : [])
        if !hasInput || !interest.contains(.read) {
            reminder.cancel()
        } else if reminder.deadline == nil {
            reminder.set(scheduler.now)
        }
    }

    private func serve(_ ready: Readiness) {
        hasReceived = false
        guard let staging, let socket else { return onReady?(ready) ?? () }
        var budget = ready.contains(.read) ? 64 : 0
        while budget > 0, ending == nil, backlogSize < Self.backlogLimit {
            budget -= 1
            switch receive(from: socket, into: staging.memory) {
            case .moved(let count):
                backlog.push(Array(staging.memory.prefix(count)))
                backlogSize += count + Self.backlogItemCost
            case .wouldBlock: budget = 0
            case let end: ending = end
            }
        }
        report(ready.intersection(.write))
    }

    private func report(_ ready: Readiness) {
        let wanted = ready.union(hasInput ? .read : []).intersection(interest)
        if !wanted.isEmpty { onReady?(wanted) }
        rewatch()
    }

    /// The kernel reports a disconnection once, as an error, ahead of packets that came before it.
    /// After those, only `poll` tells the end from an empty queue or an empty packet.
    private func receive(from socket: Descriptor, into buffer: UnsafeMutableRawBufferPointer)
        -> LinkResult
    {
        var isClosed = false
        var failure: Errno?
        for _ in 0..<3 {
            let count = recv(socket.raw, buffer.baseAddress, buffer.count, 0)
            if count > 0 {
                hasReceived = true
                return .moved(count)
            }
            // If this is the end, the loop will come again.
            if count < 0, errno == EAGAIN, hasReceived, !isClosed { return .wouldBlock }
            if count == 0, staging == nil { return .ended }
            if count < 0, ![EAGAIN, EINTR, ECONNRESET, ENOTCONN].contains(errno) {
                failure = Errno(errno)
            } else if isClosed {
                break
            }
            isClosed = socket.pollEvents & POLLHUP != 0
            if !isClosed, failure == nil { return .wouldBlock }
        }
        return failure.map { .failed($0.description) } ?? .ended
    }
}
