import NighBlueZ
import NighCore
import NighDBus
import NighPeripheral
import NighRadio

/// The advertising side: first the ways in, then the advertisement that leads to them. All is set
/// up afresh whenever the adapter returns.
final class Station {
    /// After BlueZ has refused, as when other programs hold every advertising instance.
    private static let retryTime = Duration.seconds(3)

    var isAdvertising: Bool { endpoint != nil }

    private let radio: Radio
    private let report: (RadioEvent) -> Void
    private let random = Randomness()
    private var endpoint: EndpointAdvertisement?
    /// These two stay while there are links over GATT, and keep the station alive.
    private var lookout: Lookout?
    private var server: WeaveServer?
    private var pairingHint: Registration?
    private var status: AdapterStatus?
    private var isServing = false
    private var doorway: Doorway?
    private var beacon: Beacon?
    private var reportedFailure: NighError?
    private lazy var retry = Alarm(on: radio.scheduler) { [weak self] in self?.publish() }

    init(_ radio: Radio, report: @escaping (RadioEvent) -> Void) {
        self.radio = radio
        self.report = report
    }

    func advertise(_ new: EndpointAdvertisement) throws(NighError) {
        if lookout == nil {
            lookout = try radio.watch(for: .peripheral) { self.follow($0) }
            server = WeaveServer(radio) { self.handle($0) }
            pairingHint = radio.bluez.explainPairingPrompts { [weak self] in self?.server?.adapter }
        } else {
            radio.scheduler.soon { if let status = self.status { self.follow(status) } }
        }
        // New info replaces the old in a scanner, but nothing would replace the old ID.
        if endpoint?.advertisement.endpoint != new.advertisement.endpoint { beacon?.sayGoodbye() }
        endpoint = new
        reportedFailure = nil
        publish()
    }

    func stopAdvertising() {
        guard endpoint.take() != nil else { return }
        let last = beacon
        withdraw()
        last?.sayGoodbye()
        closeIfIdle()
    }

    private func follow(_ new: AdapterStatus) {
        status = new
        if new.poweredAdapter !== server?.adapter {
            withdraw()
            isServing = false
            reportedFailure = nil
            server?.adapter = new.poweredAdapter
            publish()
        }
        if isAdvertising { report(.adapter(new)) }
    }

    private func publish() {
        retry.cancel()
        guard let endpoint, let server, let adapter = server.adapter else { return }
        guard isServing else { return server.publish() }
        if radio.usesL2CAP, doorway == nil {
            do {
                doorway = try Doorway(radio, on: adapter) { [report] in report(.accepted($0)) }
            } catch {
                radio.log(.warning, "Bluetooth LE will use GATT, which is slow: \(error)")
            }
        }
        let publication = Publication(
            endpoint, of: radio.service, psm: doorway?.psm, isFast: radio.usesFastForm,
            random: random)
        server.slotValue = publication.slot
        doorway?.slotValue = publication.slot
        beacon = beacon ?? Beacon(on: adapter) { [weak self] in self?.advertised($0) }
        beacon?.send(publication)
    }

    private func withdraw() {
        retry.cancel()
        beacon.take()?.close()
        doorway.take()?.close()
        server?.slotValue = []
    }

    private func handle(_ event: WeaveServer.Event) {
        switch event {
        case .published(let error?):
            isServing = false
            fail(error)
        case .published(nil):
            guard !isServing else { return }
            isServing = true
            publish()
        case .accepted(let link): report(.accepted(link))
        case .closed: closeIfIdle()
        }
    }

    private func advertised(_ error: NighError?) {
        if let error { return fail(error) }
        retry.cancel()
        reportedFailure = nil
        report(.advertising)
    }

    private func fail(_ error: NighError) {
        guard isAdvertising else { return }
        retry.set(after: Self.retryTime)
        guard error != reportedFailure else { return }
        reportedFailure = error
        report(.failed(error))
    }

    private func closeIfIdle() {
        guard !isAdvertising, server?.hasLinks == false else { return }
        server.take()?.close()
        lookout.take()?.cancel()
        pairingHint.take()?.cancel()
        status = nil
        isServing = false
    }
}
