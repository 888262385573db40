import NighCore
import NighProtocol

/// The receivers that were found. A phone that vanishes stays listed for a while, under its id.
final class DeviceList {
    struct Entry {
        var device: ShareDevice
        /// The node's id for it, which changes when it vanishes and returns.
        var current: PeerID
        var contact: Node.Contact?
        /// When it is given up. Nil while it is heard.
        var deadline: Instant?
    }

    private let scheduler: Scheduler
    private let post: (ShareEvent) -> Void
    /// By endpoint ID.
    private var entries: [String: Entry] = [:]
    private var lingering: [String] = []
    private lazy var alarm = Alarm(on: scheduler) { [weak self] in self?.expire() }

    init(scheduler: Scheduler, post: @escaping (ShareEvent) -> Void) {
        self.scheduler = scheduler
        self.post = post
    }

    func entry(_ id: PeerID) -> Entry? { entries.values.first { $0.device.id == id } }

    func heard(_ peer: Peer, contact: Node.Contact?, qrKey: QRKey?) {
        let known = entries[peer.endpoint]
        let listed = known.map { peer.under($0.device.id) } ?? peer
        guard let device = ShareDevice(listed, qrKey: qrKey) else { return drop(peer.endpoint) }
        lingering.removeAll { $0 == peer.endpoint }
        // A phone may return under a new endpoint ID, and must not be listed twice.
        for twin in lingering where known == nil && !device.name.isEmpty {
            if entries[twin]?.device.name == device.name { drop(twin) }
        }
        entries[peer.endpoint] = Entry(
            device: device, current: peer.id, contact: contact ?? known?.contact)
        guard let before = known?.device else { return post(.found(device)) }
        if before != device || before.peer.mediums != peer.mediums
            || before.peer.signalStrength != peer.signalStrength
        {
            post(.updated(device))
        }
    }

    func lost(_ peer: Peer) {
        guard let entry = entries[peer.endpoint], entry.deadline == nil else { return }
        guard [.phone, .tablet, .foldable].contains(entry.device.type),
            lingering.count < ShareLimits.lingeringDevices
        else { return drop(peer.endpoint) }
        entries[peer.endpoint]?.deadline = scheduler.now + ShareLimits.lingerTime
        lingering.append(peer.endpoint)
        expire()
    }

    /// Nothing more is reported as lost.
    func freeze() { alarm.cancel() }

    func removeAll() {
        (entries, lingering) = ([:], [])
        freeze()
    }

    private func expire() {
        var next: Instant? { lingering.first.flatMap { entries[$0]?.deadline } }
        while let deadline = next, deadline <= scheduler.now { drop(lingering[0]) }
        alarm.set(next)
    }

    private func drop(_ endpoint: String) {
        lingering.removeAll { $0 == endpoint }
        if let entry = entries.removeValue(forKey: endpoint) { post(.lost(entry.device)) }
    }
}
