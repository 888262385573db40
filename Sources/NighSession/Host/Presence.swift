import NighCore

/// What the local peer advertises: its name while it is visible, and otherwise, for as long as it
/// has members, a nameless record. Bluetooth takes no call without one.
final class Presence {
    /// The session that hears of invitations.
    private(set) weak var advertiser: Group?

    private unowned let host: Host
    private var isHidden = false

    init(host: Host) { self.host = host }

    func show(_ info: [String: String], for group: Group) throws(NighError) {
        guard advertiser == nil || advertiser === group else {
            throw NighError(
                .invalidState, "a session alongside is already advertising; stop that first")
        }
        let announcement = try Announcement.visible(name: host.identity.name, info: info)
        isHidden = false
        do {
            try host.node?.advertise(long: announcement)
            advertiser = group
        } catch {
            hide()
            throw error
        }
    }

    func hide() {
        advertiser = nil
        if isNeeded { update() } else { stop() }
    }

    func update() {
        guard advertiser == nil, isNeeded != isHidden else { return }
        guard isNeeded else { return stop() }
        // A failure is reported once, and leaves this side able to call the others.
        isHidden = true
        do {
            try host.node?.advertise(long: Announcement.hidden(using: host.randomness))
        } catch {
            failed(on: host.firstMedium, error)
        }
    }

    func started(on medium: Medium, port: UInt16?) {
        advertiser?.events.post(.advertising(medium, port: port))
    }

    func failed(on medium: Medium, _ error: NighError) {
        let concerned = advertiser.map { [$0] } ?? host.groups.filter { isHidden && $0.hasCompany }
        for group in concerned { group.events.post(.cannotAdvertise(medium, error)) }
    }

    private var isNeeded: Bool { host.groups.contains(where: \.hasCompany) }

    private func stop() {
        isHidden = false
        host.node?.stopAdvertising()
        host.datagrams?.close()
    }
}
