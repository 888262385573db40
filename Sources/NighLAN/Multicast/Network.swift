import Glibc
import NighCore
import NighMDNS
import NighSystem

protocol NetworkDelegate: AnyObject {
    /// `joined` are new, have changed, or were interrupted.
    func network(joined: [LocalLink], left: [Int])
    func network(received message: Message, from source: SocketAddress, isOneShot: Bool)
}

/// Keeps an mDNS channel open on each chosen link, as links come and go.
final class Network {
    /// Each takes up to four descriptors, and a container host can have hundreds.
    private static let linkLimit = 64
    private static let retryTime = Duration.seconds(3)

    weak var delegate: (any NetworkDelegate)?
    let monitor: InterfaceMonitor

    private let filter: InterfaceFilter
    private let loop: EventLoop
    private let log: Log
    private var channels: [Int: Channel] = [:]
    private var usableCount = 0
    private lazy var retry = Alarm(on: loop.scheduler) { [weak self] in self?.update() }

    init(filter: InterfaceFilter, loop: EventLoop, log: Log) throws(NighError) {
        self.filter = filter
        self.loop = loop
        self.log = log
        do {
            monitor = try InterfaceMonitor(loop: loop, log: log)
        } catch {
            throw error.explainingInterfaceList
        }
        monitor.onChange = { [weak self] in self?.update(interrupted: $0) }
        update()
    }

    /// The links on which mDNS works.
    var links: [LocalLink] { ordered.filter { !$0.families.isEmpty }.map(\.link) }

    /// Whether IPv4, which every peer speaks, works anywhere.
    var hasIPv4: Bool { channels.values.contains { $0.families.contains(.v4) } }

    /// What keeps mDNS from working everywhere that it should.
    var problem: NighError? {
        for channel in ordered {
            guard let error = channel.failures[.v4] ?? channel.failures[.v6] else { continue }
            guard error.code == EADDRINUSE else {
                return error.explaining(
                    "cannot use mDNS on \(channel.name.quoted)", otherwise: .unavailable)
            }
            return NighError(
                .addressInUse,
                "another program holds UDP port 5353 and does not share it, so peers cannot be "
                    + "found through mDNS; stop it (ss -ulpn names it), or connect by address")
        }
        if usableCount > Self.linkLimit {
            return NighError(
                .exhausted,
                "only \(Self.linkLimit) of \(usableCount) network interfaces are used; choose "
                    + "which with NIGH_INTERFACES or the interface option")
        }
        guard channels.isEmpty else { return nil }
        let names = monitor.interfaces.prefix(16).map(\.name.quoted).joined(separator: ", ")
        let which = filter.allowsAll ? "" : " that matches \(filter.description.quoted)"
        return NighError(
            .unavailable,
            "no network interface\(which) is up with an address and multicast (this host has "
                + "\(names)); one will be used as soon as it is")
    }

    private var ordered: [Channel] { channels.values.sorted { $0.link.index < $1.link.index } }

    func close() {
        monitor.close()
        retry.cancel()
        for channel in channels.values { channel.close() }
        channels = [:]
    }

    func send(_ packet: Packet) { channels[packet.link]?.send(packet) }

    /// Brings the channels in line with the interfaces, and tries again those that failed.
    func update(interrupted: Set<Int> = []) {
        let before = links.map(\.index)
        var previous = channels
        var joined: [LocalLink] = []
        channels = [:]
        for (name, link) in usableLinks() {
            let isIntact = previous[link.index]?.link == link && !interrupted.contains(link.index)
            let kept = isIntact ? previous.removeValue(forKey: link.index) : nil
            let channel = kept ?? makeChannel(link, name: name)
            channels[link.index] = channel
            guard channel.open() else { continue }
            joined.append(link)
            log(.info, "using the interface \(name)")
        }
        // Only now, so that the host does not leave the group in between.
        for channel in previous.values {
            channel.close()
            if channels[channel.link.index] == nil {
                log(.info, "lost the interface \(channel.name)")
            }
        }
        let hasFailures = channels.values.contains { !$0.failures.isEmpty }
        retry.set(hasFailures ? loop.scheduler.now + Self.retryTime : nil)
        let after = links.map(\.index)
        delegate?.network(joined: joined, left: before.filter { !after.contains($0) })
    }

    private func usableLinks() -> some Sequence<(name: String, link: LocalLink)> {
        let usable = monitor.interfaces.filter { filter.allows($0.name) }
            .compactMap { interface in interface.multicastLink.map { (interface.name, $0) } }
        usableCount = usable.count
        // Where there are too many, those with only IPv6 are mostly the ends of containers' pipes.
        let hasIPv4 = { (link: LocalLink) in !link.addresses(of: .v4).isEmpty }
        return (usable.filter { hasIPv4($1) } + usable.filter { !hasIPv4($1) })
            .prefix(Self.linkLimit).map { (name: $0, link: $1) }
    }

    private func makeChannel(_ link: LocalLink, name: String) -> Channel {
        Channel(link, name: name, loop: loop, log: log) { [weak self] in
            self?.delegate?.network(received: $0, from: $1, isOneShot: $2)
        }
    }
}
