import NighBlueZ
import NighCore
import NighRadio

/// Fetches the advertisements behind a header. Asking on the L2CAP channel needs no service
/// discovery, but only GATT is served by every peer.
final class SlotRead {
    private static let timeLimit = Duration.seconds(20)
    /// Over all instances of the service.
    private static let slotLimit = 32

    private let call: Call
    private let slotCount: UInt8
    private let log: Log
    private var completion: (([[UInt8]]) -> Void)?
    private var deadline: Alarm?

    /// Calls `completion` once, with nothing if it failed, unless canceled first.
    init(
        _ header: AdvertisementHeader, from device: DeviceAddress, on adapter: Adapter,
        radio: Radio,
        completion: @escaping ([[UInt8]]) -> Void
    ) {
        call = Call(to: device, on: adapter, radio: radio)
        slotCount = header.slotCount
        log = radio.log
        self.completion = completion
        deadline = Alarm(on: radio.scheduler) { self.finish([]) }
        deadline?.set(after: Self.timeLimit)
        call.awaitTurn { [weak self] in self?.read(psm: radio.usesL2CAP ? header.psm : nil) }
    }

    func cancel() {
        completion = nil
        deadline.take()?.cancel()
        call.cancel()
    }

    private func read(psm: UInt16?) {
        guard let psm else { return readOverGATT() }
        call.fetchAdvertisement(psm: psm) { [weak self] value in
            guard let value, (try? BLEAdvertisement(decoding: value)) != nil else {
                return self?.readOverGATT() ?? ()
            }
            self?.finish([value])
        }
    }

    private func readOverGATT() {
        call.openGATT(for: NearbyUUID.slot(0), isBrief: true) { [weak self] result in
            guard let self else { return }
            switch result {
            case .success(let instances):
                let slots = instances.flatMap { instance in
                    (0..<slotCount).compactMap { instance[NearbyUUID.slot($0)] }
                }
                call.read(slots.prefix(Self.slotLimit)) { [weak self] in self?.finish($0) }
            case .failure(let error):
                log(.debug, "cannot read an advertisement: \(error)")
                finish([])
            }
        }
    }

    private func finish(_ slots: [[UInt8]]) {
        let completion = completion
        cancel()
        completion?(slots)
    }
}
