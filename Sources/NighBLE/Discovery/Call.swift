import NighBlueZ
import NighCore
import NighDBus
import NighRadio

/// The steps that a slot read and a dial share. It takes one at a time, and `cancel` undoes
/// whatever has not been handed over.
final class Call {
    private static let listingTime = Duration.seconds(3)
    private static let listingPoll = Duration.milliseconds(100)

    private let device: DeviceAddress
    private let adapter: Adapter
    private let radio: Radio
    private var step: Registration?
    private var link: PacketLink?
    private var client: GATTClient?

    init(to device: DeviceAddress, on adapter: Adapter, radio: Radio) {
        self.device = device
        self.adapter = adapter
        self.radio = radio
    }

    func cancel() {
        step.take()?.cancel()
        link.take()?.close()
        client.take()?.close()
    }

    func awaitTurn(then: @escaping () -> Void) {
        step = adapter.awaitTurn(toCall: device, then: then)
    }

    func fetchAdvertisement(psm: UInt16, then: @escaping ([UInt8]?) -> Void) {
        openChannel(psm: psm, as: .reader) { _, session in then(session?.advertisement) }
    }

    func openChannel(psm: UInt16, then: @escaping (Result<PacketLink, NighError>) -> Void) {
        openChannel(psm: psm, as: .client) { result, _ in then(result) }
    }

    /// Gives the characteristics of each instance of the Nearby service, if possible once one has
    /// `wanted`.
    func openGATT(
        for wanted: BluetoothUUID, isBrief: Bool,
        then: @escaping (Result<[[RemoteCharacteristic]], NighError>) -> Void
    ) {
        step = adapter.openGATT(device, isBrief: isBrief) { [self] result in
            switch result {
            case .success(let opened):
                client = opened
                opened.onClose = { then(.failure($0)) }
                look(for: wanted, until: radio.scheduler.now + Self.listingTime) {
                    then(.success($0))
                }
            case .failure(let error):
                then(.failure(error))
            }
        }
    }

    /// Reads them in turn. One that fails gives no bytes.
    func read(
        _ slots: ArraySlice<RemoteCharacteristic>, after values: [[UInt8]] = [],
        then: @escaping ([[UInt8]]) -> Void
    ) {
        guard let client else { return }
        guard let slot = slots.first else { return then(values) }
        client.read(slot) { [weak self] result in
            guard let self, self.client === client else { return }
            read(slots.dropFirst(), after: values + [(try? result.get()) ?? []], then: then)
        }
    }

    func openWeave(
        toServer: RemoteCharacteristic, toClient: RemoteCharacteristic,
        then: @escaping (Result<PacketLink, NighError>) -> Void
    ) {
        guard let client = client.take() else { return }
        link = PacketLink(
            WeaveSession(isClient: true, service: radio.hash, valueLimit: toServer.mtu - 3),
            over: WeaveClientCarrier(client, toServer: toServer, toClient: toClient),
            medium: .bleGATT, to: device.address.description, bluez: radio.bluez
        ) { then(self.handOver($0, failure: $1)) }
    }

    /// bluetoothd may call the services resolved before it has listed them all, and does not take
    /// that back while it looks at a peer's changed ones.
    private func look(
        for wanted: BluetoothUUID, until end: Instant,
        then: @escaping ([[RemoteCharacteristic]]) -> Void
    ) {
        guard let all = client?.characteristics(of: NearbyUUID.service.longForm) else { return }
        guard all[wanted] == nil, radio.scheduler.now < end else {
            return then(
                Dictionary(grouping: all, by: \.service).sorted { $0.key < $1.key }.map(\.value))
        }
        let alarm = Alarm(on: radio.scheduler) { self.look(for: wanted, until: end, then: then) }
        alarm.set(after: Self.listingPoll)
        step = Registration { alarm.cancel() }
    }

    private func openChannel(
        psm: UInt16, as role: L2CAPSession.Role,
        then: @escaping (Result<PacketLink, NighError>, L2CAPSession?) -> Void
    ) {
        step = adapter.dialL2CAP(device, psm: psm) { [self] result in
            var session: L2CAPSession?
            do throws(NighError) {
                (link, session) = try L2CAPCarrier.open(result.get(), as: role, radio: radio) {
                    then(self.handOver($0, failure: $1), session)
                }
            } catch {
                then(.failure(error), nil)
            }
        }
    }

    private func handOver(_ opened: PacketLink, failure: String?) -> Result<PacketLink, NighError> {
        link = nil
        guard let failure else { return .success(opened) }
        opened.close()
        return .failure(NighError(.notConnected, failure))
    }
}

extension [RemoteCharacteristic] {
    subscript(uuid: BluetoothUUID) -> RemoteCharacteristic? {
        first { $0.uuid == uuid.longForm }
    }
}
