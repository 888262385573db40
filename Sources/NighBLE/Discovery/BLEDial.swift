import NighBlueZ
import NighCore
import NighRadio

struct BLERoute: Route {
    let radio: Radio
    let sighting: Tracker<DeviceAddress>.Sighting

    func dial(completion: @escaping BLEDial.Completion) -> any Dial {
        BLEDial(self, completion: completion)
    }
}

/// Tries L2CAP, then Weave. LE links often fail while they are being made, so it tries again.
final class BLEDial: Dial {
    typealias Completion = (Result<any Link, Disconnection>) -> Void

    private static let timeLimit = Duration.seconds(30)
    private static let rounds = 3
    private static let pauseTime = Duration.seconds(1)
    /// How many instances of the service are searched for the peer's.
    private static let instanceLimit = 32

    private let route: BLERoute
    private var completion: Completion?
    private var lookout: Lookout?
    private var adapter: Adapter?
    private var call: Call?
    private var round = 0
    private lazy var pause = Alarm(on: route.radio.scheduler) { [weak self] in
        if let adapter = self?.adapter { self?.begin(on: adapter) }
    }
    private lazy var deadline = Alarm(on: route.radio.scheduler) { [weak self] in
        self?.fail(.timedOut, "it did not answer within \(Self.timeLimit.spoken); is it in range?")
    }

    fileprivate init(_ route: BLERoute, completion: @escaping Completion) {
        self.route = route
        self.completion = completion
        deadline.set(after: Self.timeLimit)
        do {
            lookout = try route.radio.watch(for: .central) { [weak self] in self?.follow($0) }
        } catch {
            route.radio.scheduler.soon { self.fail(.unreachable, error.message) }
        }
    }

    func cancel() {
        completion = nil
        deadline.cancel()
        pause.cancel()
        lookout.take()?.cancel()
        call.take()?.cancel()
    }

    private func follow(_ status: AdapterStatus) {
        guard let powered = status.poweredAdapter else { return fail(.unreachable, status.reason) }
        guard powered !== adapter else { return }
        adapter = powered
        begin(on: powered)
    }

    private func begin(on adapter: Adapter) {
        round += 1
        pause.cancel()
        call?.cancel()
        call = Call(to: route.sighting.device, on: adapter, radio: route.radio)
        guard route.radio.usesL2CAP, let psm = route.sighting.advertisement.psm else {
            return tryWeave()
        }
        call?.openChannel(psm: psm) { [weak self] result in
            guard let self else { return }
            guard case .failure(let error) = result else { return conclude(result) }
            route.radio.log(.info, "L2CAP failed, so trying GATT: \(error)")
            tryWeave()
        }
    }

    private func tryWeave() {
        call?.openGATT(for: NearbyUUID.toClient, isBrief: false) { [weak self] result in
            switch result {
            case .success(let instances): self?.choose(among: instances)
            case .failure(let error): self?.conclude(.failure(error))
            }
        }
    }

    /// Programs that share the peer's adapter each have an instance, known by its slot. A peer
    /// may also keep its slots and Weave in different ones.
    private func choose(among instances: [[RemoteCharacteristic]]) {
        let candidates = instances.filter { $0[NearbyUUID.toServer] != nil }
            .prefix(Self.instanceLimit)
        guard candidates.count > 1 else { return open(candidates.first) }
        let slot = NearbyUUID.slot(0)
        let named = candidates.filter { $0[slot] != nil }
        let wanted = (service: route.radio.hash, id: route.sighting.advertisement.id)
        call?.read(named.compactMap { $0[slot] }[...]) { [weak self] values in
            let match = zip(named, values).first { _, value in
                let endpoint = try? BLEAdvertisement(decoding: value).endpoint
                return endpoint?.service == wanted.service
                    && endpoint?.advertisement.endpoint == wanted.id
            }
            self?.open(match?.0 ?? candidates.first { $0[slot] == nil })
        }
    }

    private func open(_ instance: [RemoteCharacteristic]?) {
        guard let toServer = instance?[NearbyUUID.toServer],
            let toClient = instance?[NearbyUUID.toClient]
        else {
            let cause = "it offers no connection over GATT; it may have stopped advertising"
            return conclude(.failure(NighError(.notConnected, cause)))
        }
        call?.openWeave(toServer: toServer, toClient: toClient) { [weak self] in self?.conclude($0)
        }
    }

    private func conclude(_ result: Result<PacketLink, NighError>) {
        switch result {
        case .success(let link):
            finish(.success(link))
        case .failure(let error):
            guard round < Self.rounds else { return fail(.unreachable, error.message) }
            route.radio.log(.info, "GATT failed, so starting again: \(error)")
            call.take()?.cancel()
            pause.set(after: Self.pauseTime)
        }
    }

    private func fail(_ reason: Disconnection.Reason, _ cause: String) {
        let address = route.sighting.device.address
        finish(
            .failure(Disconnection(reason, "cannot reach \(address) over Bluetooth LE: \(cause)")))
    }

    private func finish(_ result: Result<any Link, Disconnection>) {
        let completion = completion
        cancel()
        completion?(result)
    }
}
