import NighCore
import NighWire

/// One connection's search for a link on the LAN. Until it hands one over, the old link is
/// untouched, whatever fails.
protocol Upgrader: AnyObject {
    func receive(_ step: UpgradeFrame) throws(ProtocolError)
    func gainedAddress()
    func stop()
}

/// Shares the LAN among a node's upgraders: it is followed while there are any, and listens while
/// one waits for its joiner.
final class Upgrades {
    let driver: any UpgradeDriver

    private let log: Log
    private var upgraders: [any Upgrader] = []

    var expectsJoiner: Bool { hosts.contains(where: \.isListening) }

    private var hosts: [UpgradeHost] { upgraders.compactMap { $0 as? UpgradeHost } }

    init(driver: any UpgradeDriver, log: Log) {
        self.driver = driver
        self.log = log
    }

    /// Returns false if the LAN cannot be used at all.
    func add(_ upgrader: any Upgrader) -> Bool {
        if upgraders.isEmpty {
            do {
                try driver.startFollowing { [weak self] in
                    for upgrader in self?.upgraders ?? [] { upgrader.gainedAddress() }
                }
            } catch {
                log(.warning, "the connection stays on Bluetooth: \(error)")
                return false
            }
        }
        upgraders.append(upgrader)
        return true
    }

    func remove(_ upgrader: any Upgrader) {
        upgraders.removeAll { $0 === upgrader }
        stopHostingIfIdle()
        if upgraders.isEmpty { driver.stopFollowing() }
    }

    func stopHostingIfIdle() {
        if !expectsJoiner { driver.stopHosting() }
    }

    /// Returns whether a host took the channel.
    func claim(_ channel: Channel, introducedBy step: UpgradeFrame) -> Bool {
        hosts.contains { $0.claim(channel, introducedBy: step) }
    }
}
