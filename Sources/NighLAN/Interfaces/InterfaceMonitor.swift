import CNet
import Glibc
import NighCore
import NighSystem

/// Keeps the list of interfaces current. A notification only prompts it to list them again, so a
/// lost one costs nothing.
final class InterfaceMonitor {
    /// Changes come in bursts.
    private static let settleTime = Duration.milliseconds(50)
    private static let retryTime = Duration.seconds(1)
    private static let datagramsPerTurn = 64

    private(set) var interfaces: [Interface]
    /// Gets the interfaces that were down meanwhile, however unchanged they look now.
    var onChange: ((_ interrupted: Set<Int>) -> Void)?

    private let loop: EventLoop
    private let log: Log
    private let notifications: Netlink
    private var watch: Watch?
    private var isStale = false
    private var interrupted = Set<Int>()
    private lazy var alarm = Alarm(on: loop.scheduler) { [weak self] in self?.refresh() }

    init(loop: EventLoop, log: Log) throws(Errno) {
        self.loop = loop
        self.log = log
        // Subscribe first, so that no change falls between the list and the notifications.
        notifications = try Netlink(groups: RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR)
        interfaces = try Interface.all()
        watch = try loop.watch(notifications.socket, for: .read) { _ in self.readNotifications() }
    }

    func close() {
        watch.take()?.cancel()
        alarm.cancel()
        onChange = nil
    }

    /// Takes in at once the changes that are unread, or waiting for their burst to end.
    func catchUp() {
        readNotifications()
        if isStale { refresh() }
    }

    private func readNotifications() {
        for _ in 0..<Self.datagramsPerTurn {
            do {
                for interface in try notifications.receive().compactMap(Interface.init)
                where !interface.isRunning {
                    interrupted.insert(interface.link.index)
                }
            } catch {
                guard error.code == ENOBUFS else { break }
                log(.debug, "missed some interface changes; starting afresh on every link")
                interrupted.formUnion(interfaces.map(\.link.index))
            }
            isStale = true
        }
        if isStale, alarm.deadline == nil { alarm.set(after: Self.settleTime) }
    }

    private func refresh() {
        alarm.cancel()
        isStale = false
        do {
            interfaces = try Interface.all()
        } catch {
            log(.warning, error.explainingInterfaceList.message)
            return alarm.set(after: Self.retryTime)
        }
        let interrupted = interrupted
        self.interrupted = []
        onChange?(interrupted)
    }
}
