import NighBlueZ
import NighCore
import NighRadio

/// The Bluetooth LE medium. It opens nothing until it is started.
package final class BLEDriver: MediumDriver {
    package let medium: Medium
    package weak var observer: (any MediumObserver)?

    private let radio: Radio
    /// It outlasts an advertisement for as long as it has links.
    private lazy var station = Station(radio) { [weak self] in self?.handle($0) }
    private var scanner: Scanner?
    /// Both sides notice an outage, which is reported once.
    private var hasReportedOutage = false

    /// Without `usesL2CAP` it offers no PSM and ignores a peer's, so that all goes over GATT.
    package init(
        service: Service, usesL2CAP: Bool, usesFastForm: Bool, bluez: BlueZ, adapter: AdapterChoice
    ) {
        medium = usesL2CAP ? .ble : .bleGATT
        radio = Radio(
            service: service, usesL2CAP: usesL2CAP, usesFastForm: usesFastForm, bluez: bluez,
            choice: adapter)
    }

    package func startAdvertising(_ advertisement: Advertisement) throws(NighError) {
        guard let endpoint = EndpointAdvertisement(advertisement, of: radio.service) else {
            throw NighError(
                .tooLarge,
                "the info has \(advertisement.info.count) bytes, and Bluetooth LE carries "
                    + "\(Advertisement.infoLimit); shorten it")
        }
        try checkService()
        try station.advertise(endpoint)
    }

    package func stopAdvertising() {
        station.stopAdvertising()
        if scanner == nil { hasReportedOutage = false }
    }

    package func startDiscovery() throws(NighError) {
        guard scanner == nil else { return }
        try checkService()
        scanner = try Scanner(radio) { [weak self] in self?.handle($0) }
    }

    package func stopDiscovery() {
        scanner.take()?.close()
        if !station.isAdvertising { hasReportedOutage = false }
    }

    package func route(to address: String) throws(NighError) -> (any Route)? { nil }

    private func checkService() throws(NighError) {
        guard radio.hash.bytes.allSatisfy({ $0 == 0 }) else { return }
        throw NighError(
            .invalidArgument,
            "the hash of the service ID \(radio.service.id.quoted) starts with three zero bytes, "
                + "which Bluetooth LE reserves; use another ID")
    }

    private func handle(_ event: RadioEvent) {
        switch event {
        case .adapter(let status):
            let isNews = !hasReportedOutage
            hasReportedOutage = status.state != .poweredOn
            guard hasReportedOutage, isNews else { return }
            observer?.medium(medium, failed: status.error)
        case .failed(let error): observer?.medium(medium, failed: error)
        case .advertising: observer?.medium(medium, isAdvertisingOn: nil)
        case .accepted(let link):
            guard let observer else { return link.close() }
            observer.medium(medium, accepted: link)
        case .found(let advertisement, let route):
            observer?.medium(medium, found: advertisement, route: route)
        case .heard(let endpoint, let signal):
            observer?.medium(medium, heard: endpoint, signalStrength: signal)
        case .lost(let endpoint): observer?.medium(medium, lost: endpoint)
        }
    }
}

/// What the station and the scanner report, always from the event loop.
enum RadioEvent {
    case adapter(AdapterStatus)
    case failed(NighError)
    case advertising
    case accepted(any Link)
    case found(Advertisement, any Route)
    case heard(EndpointID, signal: Int)
    case lost(EndpointID)
}
