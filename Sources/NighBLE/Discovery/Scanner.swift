import NighBlueZ
import NighCore
import NighDBus
import NighPeripheral
import NighRadio

/// The discovering side: it scans whenever there is an adapter, and does the tracker's reads.
final class Scanner {
    private static let dataKey = NearbyUUID.service.longForm

    private let radio: Radio
    private var report: ((RadioEvent) -> Void)?
    private var lookout: Lookout?
    private var adapter: Adapter?
    private var scan: Registration?
    private var pairingHint: Registration?
    private var tracker: Tracker<DeviceAddress>?
    private var reads: [AdvertisementHeader: SlotRead] = [:]
    private lazy var alarm = Alarm(on: radio.scheduler) { [weak self] in
        self?.track { $0.wake(now: $1) }
    }

    init(_ radio: Radio, report: @escaping (RadioEvent) -> Void) throws(NighError) {
        self.radio = radio
        self.report = report
        lookout = try radio.watch(for: .central) { [weak self] in self?.follow($0) }
        pairingHint = radio.bluez.explainPairingPrompts { [weak self] in self?.adapter }
    }

    func close() {
        report = nil
        lookout.take()?.cancel()
        pairingHint.take()?.cancel()
        stopScan()
    }

    private func follow(_ status: AdapterStatus) {
        var lost: [EndpointID] = []
        if status.poweredAdapter !== adapter {
            lost = tracker?.found ?? []
            stopScan()
            adapter = status.poweredAdapter
            tracker = adapter.map {
                Tracker(service: radio.service, hearsExtended: $0.features.hearsLongServiceData)
            }
            startScan()
        }
        for endpoint in lost { report?(.lost(endpoint)) }
        report?(.adapter(status))
    }

    private func startScan() {
        scan = adapter?.scan(.lowEnergy) { [weak self] in
            self?.hear($0)
        } onFailure: { [weak self] in
            self?.report?(.failed($0))
        }
    }

    private func stopScan() {
        scan.take()?.cancel()
        alarm.cancel()
        for read in reads.values { read.cancel() }
        reads = [:]
        tracker = nil
    }

    private func hear(_ device: Device) {
        // Apple's devices cannot send service data, and put the header in their name.
        guard let data = device.serviceData[Self.dataKey] ?? device.name.map({ Array($0.utf8) })
        else { return }
        track { $0.hear(data, from: device.id, signal: device.rssi, now: $1) }
    }

    private func track(
        _ step: (inout Tracker<DeviceAddress>, Instant) -> [Tracker<DeviceAddress>.Action]
    ) {
        guard var current = tracker.take() else { return }
        let actions = step(&current, radio.scheduler.now)
        tracker = current
        alarm.set(current.deadline)
        for action in actions { perform(action) }
    }

    private func perform(_ action: Tracker<DeviceAddress>.Action) {
        switch action {
        case .read(let header, let device):
            guard let adapter, tracker != nil else { return }
            reads[header] = SlotRead(header, from: device, on: adapter, radio: radio) {
                [weak self] slots in
                self?.reads[header] = nil
                self?.track { $0.finishRead(of: header, slots: slots, now: $1) }
            }
        case .found(let sighting):
            let route = BLERoute(radio: radio, sighting: sighting)
            report?(.found(sighting.advertisement.endpoint.advertisement, route))
        case .heard(let endpoint, let signal):
            report?(.heard(endpoint, signal: signal))
        case .lost(let endpoint):
            report?(.lost(endpoint))
        case .crowded:
            let message =
                "over \(TrackerLimits.advertisements) devices advertise this service over "
                + "Bluetooth LE, so some are not listed"
            report?(.failed(NighError(.exhausted, message)))
        }
    }
}
