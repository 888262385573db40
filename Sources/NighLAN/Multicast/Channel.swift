import NighCore
import NighMDNS
import NighSystem

/// The mDNS sockets of one link.
final class Channel {
    typealias Handler = (Message, _ source: SocketAddress, _ isOneShot: Bool) -> Void

    let link: LocalLink
    let name: String
    /// Why a family's socket would not open.
    private(set) var failures: [IPAddress.Family: Errno] = [:]

    private let loop: EventLoop
    private let log: Log
    private let handler: Handler
    private var members: [IPAddress.Family: MulticastSocket] = [:]
    private var oneShots: [IPAddress.Family: MulticastSocket] = [:]
    private lazy var oneShotEnd = Alarm(on: loop.scheduler) { [weak self] in self?.closeOneShots() }

    init(_ link: LocalLink, name: String, loop: EventLoop, log: Log, handler: @escaping Handler) {
        self.link = link
        self.name = name
        self.loop = loop
        self.log = log
        self.handler = handler
    }

    var families: [IPAddress.Family] { members.keys.sorted() }

    /// Opens the sockets that are missing, and says whether it gained any.
    func open() -> Bool {
        let before = members.count
        failures = [:]
        for family in IPAddress.Family.allCases where members[family] == nil {
            do { members[family] = try socket(.member, family) } catch { failures[family] = error }
        }
        return members.count > before
    }

    func close() {
        for socket in members.values { socket.close() }
        members = [:]
        closeOneShots()
    }

    func send(_ packet: Packet) {
        let bytes = packet.message.encoded
        for (family, member) in members {
            do {
                switch packet.path {
                case .multicast:
                    try member.send(bytes, to: member.group)
                case .unicast(let destination):
                    if destination.ip.family == family { try member.send(bytes, to: destination) }
                case .oneShot:
                    oneShotEnd.set(after: Packet.oneShotTime)
                    if oneShots[family] == nil { oneShots[family] = try socket(.oneShot, family) }
                    try oneShots[family]?.send(bytes, to: member.group)
                }
            } catch {
                // mDNS expects to lose packets, and repeats itself.
                log(.debug, "cannot send mDNS on \(name): \(error)")
            }
        }
    }

    /// Nil if the link has no address of that family.
    private func socket(_ role: MulticastSocket.Role, _ family: IPAddress.Family) throws(Errno)
        -> MulticastSocket?
    {
        guard let address = link.addresses(of: family).first else { return nil }
        return try MulticastSocket(role, address: address, link: link.index, loop: loop) {
            [handler, log] bytes, source in
            do {
                handler(try Message(parsing: bytes), source, role == .oneShot)
            } catch {
                log(.debug, "dropped an mDNS packet from \(source.text): \(error)")
            }
        }
    }

    private func closeOneShots() {
        oneShotEnd.cancel()
        for socket in oneShots.values { socket.close() }
        oneShots = [:]
    }
}
