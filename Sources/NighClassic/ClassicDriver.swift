import NighBlueZ
import NighCore
import NighRadio
import NighSystem

/// The Bluetooth Classic medium: the adapter's name is the advertisement, and RFCOMM the link.
package final class ClassicDriver: MediumDriver {
    package let medium = Medium.classic
    package weak var observer: (any MediumObserver)?

    private let setup: ClassicSetup
    private var advertiser: ClassicAdvertiser?
    private var discoverer: ClassicDiscoverer?
    /// What has been reported since the medium last worked.
    private var failure: NighError?

    package init(
        service: Service, bluez: BlueZ, adapter: AdapterChoice, stateDirectory: String?,
        workers: WorkerPool
    ) {
        setup = ClassicSetup(
            service: service, bluez: bluez, choice: adapter, stateDirectory: stateDirectory,
            workers: workers)
    }

    /// Gives back the names that killed processes had borrowed. If the directory tells of none,
    /// Bluetooth is not touched.
    package static func restoreAdapters(from directory: String, bluez: BlueZ, workers: WorkerPool) {
        let delay = bluez.delayClose()
        workers.run(on: directory) {
            SettingsFile.adapters(in: directory)
        } then: { addresses in
            for address in addresses {
                let file = try? SettingsFile(directory: directory, adapter: address)
                _ = NameLease(nil, on: address, bluez: bluez, file: file, workers: workers)
            }
            delay.cancel()
        }
    }

    package func startAdvertising(_ advertisement: Advertisement) throws(NighError) {
        let name = ClassicNaming(setup.service).name(for: advertisement)
        if let advertiser {
            advertiser.name = name
            return
        }
        failure = nil
        advertiser = ClassicAdvertiser(name: name, uuid: try uuid(), setup: setup) { [weak self] in
            self?.report($0)
        }
    }

    package func stopAdvertising() { advertiser.take()?.stop() }

    package func startDiscovery() throws(NighError) {
        guard discoverer == nil else { return }
        failure = nil
        discoverer = ClassicDiscoverer(uuid: try uuid(), setup: setup) { [weak self] in
            self?.report($0)
        }
    }

    package func stopDiscovery() { discoverer.take()?.stop() }

    package func route(to address: String) throws(NighError) -> (any Route)? { nil }

    private func uuid() throws(NighError) -> [UInt8] {
        do {
            return try ClassicNaming(setup.service).rfcommUUID()
        } catch {
            throw NighError(.unavailable, "Bluetooth Classic needs MD5 from libcrypto: \(error)")
        }
    }

    private func report(_ event: ClassicEvent) {
        switch event {
        case .advertising:
            failure = nil
            observer?.medium(medium, isAdvertisingOn: nil)
        case .scanning: failure = nil
        case .found(let advertisement, let route):
            observer?.medium(medium, found: advertisement, route: route)
        case .heard(let endpoint, let strength):
            observer?.medium(medium, heard: endpoint, signalStrength: strength)
        case .lost(let endpoint): observer?.medium(medium, lost: endpoint)
        case .accepted(let link):
            if let observer { observer.medium(medium, accepted: link) } else { link.close() }
        case .failed(let error):
            guard failure == nil else { return }
            failure = error
            observer?.medium(medium, failed: error)
        }
    }
}

enum ClassicEvent {
    case advertising
    case scanning
    case found(Advertisement, ClassicRoute)
    case heard(EndpointID, Int)
    case lost(EndpointID)
    case accepted(any Link)
    case failed(NighError)
}

/// What the parts of one driver share.
struct ClassicSetup {
    let service: Service
    let bluez: BlueZ
    let choice: AdapterChoice
    let stateDirectory: String?
    let workers: WorkerPool

    func lease(_ name: String, on adapter: BluetoothAddress) throws(NighError) -> NameLease {
        let file = try stateDirectory.map { directory throws(NighError) in
            try SettingsFile(directory: directory, adapter: adapter)
        }
        return NameLease(name, on: adapter, bluez: bluez, file: file, workers: workers)
    }
}
