import NighCore

/// Classic as it is used when nobody asked for it: it never advertises, and discovers in bursts.
///
/// An inquiry makes headsets stutter and halves the time that the radio listens for BLE, and
/// nearly every peer is on the LAN or BLE as well. So those get the first seconds to themselves.
package final class OccasionalDiscovery: MediumDriver {
    static let firstDelay: Duration = .seconds(5)
    /// One inquiry of 10.24 s, and time to fetch names.
    static let burst: Duration = .seconds(12)
    static let pause: Duration = .seconds(48)

    package weak var observer: (any MediumObserver)?

    private let driver: any MediumDriver
    private let scheduler: Scheduler
    private var isInBurst = false
    /// Those that the last burst found, and this one has not yet.
    private var unheard: Set<EndpointID> = []
    private var heard: Set<EndpointID> = []
    private var reportedFailure: NighError?
    private lazy var alarm = Alarm(on: scheduler) { [weak self] in self?.ring() }

    package var medium: Medium { driver.medium }

    package init(_ driver: any MediumDriver, scheduler: Scheduler) {
        self.driver = driver
        self.scheduler = scheduler
        driver.observer = self
    }

    package func startAdvertising(_ advertisement: Advertisement) {}
    package func stopAdvertising() {}
    package func route(to address: String) -> (any Route)? { nil }

    package func startDiscovery() { alarm.set(after: Self.firstDelay) }

    package func stopDiscovery() {
        alarm.cancel()
        driver.stopDiscovery()
        (isInBurst, unheard, heard, reportedFailure) = (false, [], [], nil)
    }

    private func ring() {
        isInBurst.toggle()
        alarm.set(after: isInBurst ? Self.burst : Self.pause)
        if isInBurst {
            do { try driver.startDiscovery() } catch { medium(medium, failed: error) }
        } else {
            driver.stopDiscovery()
            for endpoint in unheard { observer?.medium(medium, lost: endpoint) }
            (unheard, heard) = (heard, [])
        }
    }
}

extension OccasionalDiscovery: MediumObserver {
    package func medium(_ medium: Medium, found advertisement: Advertisement, route: any Route) {
        unheard.remove(advertisement.endpoint)
        heard.insert(advertisement.endpoint)
        reportedFailure = nil
        observer?.medium(medium, found: advertisement, route: route)
    }

    package func medium(_ medium: Medium, heard endpoint: EndpointID, signalStrength: Int) {
        observer?.medium(medium, heard: endpoint, signalStrength: signalStrength)
    }

    package func medium(_ medium: Medium, lost endpoint: EndpointID) {
        unheard.remove(endpoint)
        heard.remove(endpoint)
        observer?.medium(medium, lost: endpoint)
    }

    package func medium(_ medium: Medium, failed error: NighError) {
        if error != reportedFailure { observer?.medium(medium, failed: error) }
        reportedFailure = error
    }

    package func medium(_ medium: Medium, isAdvertisingOn port: UInt16?) {}
    package func mediumNeedsNewEndpointID(_ medium: Medium) {}
    package func medium(_ medium: Medium, accepted link: any Link) { link.close() }
}
