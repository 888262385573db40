import NighBlueZ
import NighCore
import NighDBus
import NighGATT
import NighPeripheral
import NighRadio

/// One instance of the Nearby GATT service: a slot, and Weave.
///
/// Every advertiser on an adapter has its own, so that none has to know of the others.
final class WeaveServer {
    enum Event {
        /// The service is in place, or cannot be.
        case published(NighError?)
        case accepted(PacketLink)
        /// A link has gone.
        case closed
    }

    /// One central's end.
    private final class Session: Carrier {
        var link: PacketLink?

        private let owner: WeaveServer
        private let central: CentralID
        private let hold: Registration?

        init(_ owner: WeaveServer, central: CentralID) {
            self.owner = owner
            self.central = central
            hold = owner.server.address(of: central).flatMap { owner.server.adapter?.hold($0) }
        }

        var isIdle: Bool { !owner.server.hasQueuedUpdates(for: owner.toClient, central) }

        func send(_ datagram: [UInt8]) -> Bool { owner.indicate(datagram, to: central) }

        func setReceiving(_ isReceiving: Bool) {}

        func close() {
            hold?.cancel()
            owner.sessions[central] = nil
            owner.radio.scheduler.soon { [owner] in owner.onEvent(.closed) }
        }
    }

    /// Nothing can overtake what is queued.
    private static let queueLimit = 2
    /// From the range that ATT leaves to applications.
    private static let refusal = ATTError(rawValue: 0x80)

    /// What the slot holds. While it is empty, no new client is taken.
    var slotValue: [UInt8] = [] {
        didSet {
            guard slotValue.isEmpty else { return }
            for link in sessions.values.compactMap(\.link) where link.isOpening { link.close() }
        }
    }

    var adapter: Adapter? {
        get { server.adapter }
        set {
            guard newValue !== server.adapter else { return }
            for session in sessions.values {
                session.link?.carrierEnded(.failed("the Bluetooth adapter or its daemon went away"))
            }
            server.adapter = newValue
        }
    }

    var hasLinks: Bool { !sessions.isEmpty }

    private let radio: Radio
    private let onEvent: (Event) -> Void
    private let slot = GATTCharacteristic(NearbyUUID.slot(0), properties: .read)
    private let toServer = GATTCharacteristic(NearbyUUID.toServer, properties: .write)
    private let toClient = GATTCharacteristic(NearbyUUID.toClient, properties: .indicate)
    private var sessions: [CentralID: Session] = [:]
    private lazy var service = GATTService(
        NearbyUUID.service, characteristics: [slot, toServer, toClient])
    private lazy var server = GATTServer(bluez: radio.bluez, queueLimit: Self.queueLimit) {
        [weak self] in self?.handle($0)
    }

    init(_ radio: Radio, onEvent: @escaping (Event) -> Void) {
        self.radio = radio
        self.onEvent = onEvent
    }

    /// Calling it again tries again after a failure.
    func publish() {
        do {
            try server.add(service)
        } catch {
            radio.scheduler.soon { self.onEvent(.published(error)) }
        }
    }

    func close() { server.close() }

    private func handle(_ event: PeripheralEvent) {
        switch event {
        case .serviceAdded(_, let error): onEvent(.published(error))
        case .read(let request): try? server.respond(to: request.id, withWholeValue: slotValue)
        case .write(let request): take(request)
        case .subscribed(let central, _): sessions[central.id]?.link?.advance()
        case .unsubscribed(let central, _): sessions[central.id]?.link?.carrierEnded(.ended)
        case .ready:
            for session in sessions.values { session.link?.advance() }
        case .failed(let error): radio.log(.warning, error.message)
        case .status, .powerAlert, .restored, .advertisingStarted, .channelOpened: break
        }
    }

    private func take(_ request: ATTRequest) {
        let central = request.central
        let isRequest = WeaveSession.isRequest(request.value)
        // Refusing a second request, as from another program on that device, spares the first.
        let isWelcome = isRequest ? admits(central) : sessions[central.id] != nil
        // Apple's clients allow half a second for the answer.
        try? server.respond(to: request.id, withResult: isWelcome ? .success : Self.refusal)
        guard isWelcome, let link = isRequest ? open(central) : sessions[central.id]?.link else {
            return
        }
        link.receive(Bytes(request.value))
        link.advance()
    }

    private func admits(_ central: Central) -> Bool {
        guard !slotValue.isEmpty, sessions[central.id] == nil else { return false }
        if sessions.isEmpty || adapter?.features.notifiesOneCentral == true { return true }
        radio.log(
            .warning,
            "refused \(central.address): BlueZ before 5.76 serves one peer at a time over GATT")
        return false
    }

    private func open(_ central: Central) -> PacketLink {
        let session = Session(self, central: central.id)
        sessions[central.id] = session
        let machine = WeaveSession(
            isClient: false, service: radio.hash, valueLimit: central.maximumUpdateValueLength)
        return PacketLink(
            machine, over: session, medium: .bleGATT, to: central.address, bluez: radio.bluez
        ) { link, failure in
            guard let failure else { return self.onEvent(.accepted(link)) }
            self.radio.log(.info, "dropped a GATT call from \(central.address): \(failure)")
            link.close()
        }
    }

    private func indicate(_ packet: [UInt8], to central: CentralID) -> Bool {
        // bluetoothd may pass on the request ahead of the subscription that preceded it.
        guard server.subscribedCentrals(of: toClient).contains(where: { $0.id == central }) else {
            return false
        }
        // An older BlueZ copies it to every subscriber. They learn no more than from the air, and
        // refusing would let any of them stall the one client.
        let chosen = adapter?.features.notifiesOneCentral == true ? [central] : nil
        return (try? server.updateValue(packet, for: toClient, onSubscribedCentrals: chosen)) != nil
    }
}
