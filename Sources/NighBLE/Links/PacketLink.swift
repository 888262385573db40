import NighBlueZ
import NighCore
import NighDBus
import NighRadio

/// Moves a link's datagrams. It keeps the link alive until `close`, and calls it only from the
/// event loop.
protocol Carrier: AnyObject {
    var link: PacketLink? { get set }
    /// Whether all that was sent has left. If not, `advance` is called when that may have changed.
    var isIdle: Bool { get }

    /// False if it cannot take the datagram yet; `advance` is called when it may.
    func send(_ datagram: [UInt8]) -> Bool
    /// Stops or resumes delivering, if it can.
    func setReceiving(_ isReceiving: Bool)
    func close()
}

/// A BLE socket as a `Link`: a session's machine, joined to what carries its datagrams.
final class PacketLink: Link {
    /// For the handshake. Apple's clients allow 2 to 5 s, which one busy radio can exceed.
    private static let openingTime = Duration.seconds(10)
    /// For the last packets of a closed link.
    private static let closingTime = Duration.seconds(5)
    /// A frame takes more than one read, and going round the loop for each is dear.
    private static let reportsPerTurn = 4

    let medium: Medium
    let remoteAddress: String
    var onReady: ((Readiness) -> Void)?

    private let session: any SocketSession
    private let bluez: BlueZ
    private var carrier: (any Carrier)?
    private var onOpen: ((_ failure: String?) -> Void)?
    private var interest: Readiness = []
    /// What the carrier has yet to take.
    private var pending: [UInt8]?
    /// What `read` returns after the last byte.
    private var ending: LinkResult?
    private var isClosed = false
    private var isSessionClosed = false
    /// Keeps a closing context waiting for the last packets.
    private var closeDelay: Registration?
    private lazy var deadline = Alarm(on: bluez.loop.scheduler) { [weak self] in
        self?.expire()
    }
    /// An alarm rather than a task, so that a link that stays ready cannot starve the loop.
    private lazy var reminder = Alarm(on: bluez.loop.scheduler) { [weak self] in self?.advance() }

    /// Runs the handshake, and calls `onOpen` once unless the link is closed first.
    init(
        _ session: any SocketSession, over carrier: any Carrier, medium: Medium, to address: String,
        bluez: BlueZ, onOpen: @escaping (PacketLink, _ failure: String?) -> Void
    ) {
        self.session = session
        self.carrier = carrier
        self.medium = medium
        self.bluez = bluez
        remoteAddress = address
        self.onOpen = { onOpen(self, $0) }
        carrier.link = self
        deadline.set(after: Self.openingTime)
        flush()
    }

    var isOpening: Bool { onOpen != nil }

    // MARK: Link

    var chunkSize: Int { session.chunkSize }

    func watch(_ interest: Readiness) {
        self.interest = interest
        remindIfReady()
    }

    func expect(_ count: Int) {}

    func read(into buffer: UnsafeMutableRawBufferPointer) -> LinkResult {
        guard !isClosed else { return .failed("the link is closed") }
        guard session.socket.unreadCount > 0 else { return ending ?? .wouldBlock }
        let count = session.socket.read(into: buffer)
        flush()
        return count > 0 ? .moved(count) : .wouldBlock
    }

    func write(_ bytes: UnsafeRawBufferPointer) -> LinkResult {
        guard !isClosed else { return .failed("the link is closed") }
        if let ending { return ending }
        let count = session.socket.write(bytes)
        flush()
        return count > 0 ? .moved(count) : .wouldBlock
    }

    func close() {
        guard !isClosed else { return }
        isClosed = true
        onReady = nil
        let wasOpening = onOpen.take() != nil
        session.socket.discardInput()
        guard carrier != nil else { return }
        closeDelay = bluez.delayClose()
        deadline.set(after: Self.closingTime)
        if wasOpening { ending = ending ?? .ended }
        settle()
    }

    // MARK: Called by the carrier

    /// Call `advance` after a run of these.
    func receive(_ datagram: Bytes) {
        guard ending == nil else { return }
        do {
            try session.receive(datagram)
            session.socket.measureSpeed(now: bluez.loop.scheduler.now)
        } catch {
            ending = .failed("the peer sent a bad Bluetooth packet: \(error)")
        }
        // L2CAP pauses at the limit. GATT cannot.
        if session.socket.unreadCount - datagram.count > PacketSocket.unreadLimit {
            ending = .failed("the peer went on sending while this side could not take more")
        }
    }

    func carrierEnded(_ result: LinkResult) {
        ending = ending ?? result
        releaseCarrier()
        advance()
    }

    /// Sends what can be sent, and tells the owner what it can do.
    func advance() {
        settle()
        if onOpen != nil, session.isOpen {
            if ending == nil { deadline.cancel() }
            onOpen.take()?(nil)
        } else if let ending, let onOpen = onOpen.take() {
            guard case .failed(let cause) = ending else { return onOpen("it hung up") }
            return onOpen(cause)
        }
        for _ in 0..<Self.reportsPerTurn where !readiness.isEmpty { onReady?(readiness) }
        reminder.cancel()
        remindIfReady()
    }

    private func expire() {
        guard isOpening, ending == nil else { return carrierEnded(.ended) }
        ending = .failed("it did not answer within \(Self.openingTime.spoken)")
        advance()
    }

    private var readiness: Readiness {
        guard onReady != nil else { return [] }
        var ready: Readiness = []
        if ending != nil || session.socket.unreadCount > 0 { ready.insert(.read) }
        if ending != nil || session.socket.canWrite { ready.insert(.write) }
        return ready.intersection(interest)
    }

    private func remindIfReady() {
        if reminder.deadline == nil, !readiness.isEmpty { reminder.set(after: .zero) }
    }

    private func flush() {
        guard let carrier else { return }
        while let datagram = pending.take() ?? session.nextDatagram() {
            guard !carrier.send(datagram) else { continue }
            pending = datagram
            break
        }
        carrier.setReceiving(session.socket.unreadCount < PacketSocket.unreadLimit)
    }

    /// Flushes, and takes the link down step by step once either side is done with it.
    private func settle() {
        flush()
        if ending == nil, session.hasEnded { ending = .ended }
        guard let carrier else { return }
        if !isSessionClosed, ending != nil || isClosed && session.isFlushed && pending == nil {
            isSessionClosed = true
            session.close()
            if !isClosed { deadline.set(after: Self.closingTime) }
            flush()
        }
        if isSessionClosed, pending == nil, carrier.isIdle { releaseCarrier() }
    }

    private func releaseCarrier() {
        deadline.cancel()
        closeDelay.take()?.cancel()
        guard let carrier = carrier.take() else { return }
        carrier.link = nil
        carrier.close()
    }
}
