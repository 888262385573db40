import NighCore

/// A medium on which every advertiser is heard by every discoverer, after a delay.
final class SimulatedMedium: MediumDriver, Route {
    private final class Call: Dial {
        var isCanceled = false

        func cancel() { isCanceled = true }
    }

    let medium = Medium.lan
    weak var observer: (any MediumObserver)?
    private(set) var advertisement: Advertisement?
    private var isDiscovering = false
    /// Also used while the simulation tears itself down, which a checked reference forbids.
    private unowned(unsafe) let network: Simulation

    init(on network: Simulation) { self.network = network }

    func startAdvertising(_ advertisement: Advertisement) {
        self.advertisement = advertisement
        for listener in network.mediums { listener.hear(self) }
    }

    func stopAdvertising() {
        guard let endpoint = advertisement.take()?.endpoint else { return }
        for listener in network.mediums {
            network.at(network.now) { listener.observer?.medium(.lan, lost: endpoint) }
        }
    }

    func startDiscovery() {
        isDiscovering = true
        for speaker in network.mediums { hear(speaker) }
    }

    func stopDiscovery() { isDiscovering = false }

    /// An address is the index of a device.
    func route(to address: String) -> (any Route)? { Int(address).map { network.mediums[$0] } }

    func dial(completion: @escaping (Result<any Link, Disconnection>) -> Void) -> any Dial {
        let call = Call()
        network.at(network.now + network.drawDelay()) { [self] in
            let (near, far) = SimulatedLink.pair(on: network)
            if let answer = network.scriptedAnswer {
                answer(far)
            } else if advertisement != nil {
                network.at(network.now + network.drawDelay()) {
                    self.observer?.medium(.lan, accepted: far)
                }
            } else if !call.isCanceled {
                return completion(.failure(Disconnection(.unreachable, "nobody listens")))
            }
            if call.isCanceled { near.close() } else { completion(.success(near)) }
        }
        return call
    }

    private func hear(_ speaker: SimulatedMedium) {
        network.at(network.now + network.drawDelay()) { [self] in
            guard isDiscovering, let advertisement = speaker.advertisement else { return }
            observer?.medium(.lan, found: advertisement, route: speaker)
        }
    }
}
