import NighBlueZ
import NighCore
import NighGATT
import NighPeripheral
import NighRadio

/// Keeps a publication on the air: its fast form, or else its header and, where there is room, its
/// extended form.
final class Beacon {
    /// As Android advertises at full power. BlueZ before 5.77 keeps to its own.
    private static let interval = Duration.milliseconds(100)
    /// The extended form only saves scanners a read, so it leaves room for another program.
    private static let instancesForExtended = 3
    /// The service data that a legacy advertisement holds beside flags and a list of one UUID.
    private static let roomBesideList = 20
    /// How long a goodbye may keep a context from closing, once it is on the air.
    private static let shortestGoodbye = Duration.milliseconds(500)

    private(set) var publication: Publication?

    private let adapter: Adapter
    private let onResult: (NighError?) -> Void
    private var sendsExtended: Bool
    private var hasBeenOnAir = false
    private lazy var legacy = Self.advertiser(on: adapter) { [weak self] in self?.conclude($0) }
    private lazy var extended = Self.advertiser(on: adapter) { [weak self] in
        if $0 != nil { self?.dropExtended() }
    }

    init(on adapter: Adapter, onResult: @escaping (NighError?) -> Void) {
        self.adapter = adapter
        self.onResult = onResult
        let manager = adapter.bluez.properties(adapter.path, BlueZInterface.advertisingManager)
        sendsExtended =
            adapter.features.advertisesExtended
            && manager?["SupportedSecondaryChannels"]?.strings?.contains("1M") == true
            && manager?["SupportedInstances"]?.integer ?? 0 >= Self.instancesForExtended
    }

    func send(_ publication: Publication) {
        self.publication = publication
        if let fast = publication.fast {
            extended.stop()
            try? legacy.start(Self.content(fast), isDiscoverable: false)
            return
        }
        sendHeader()
        guard sendsExtended else { return }
        var content = Self.content(publication.slot)
        content.allowsExtended = true
        content.serviceUUIDs = [NearbyUUID.service]
        try? extended.start(content, isDiscoverable: false)
    }

    func close() {
        legacy.close()
        extended.close()
    }

    /// Spares scanners the wait for silence. It goes on by itself, and may fail unnoticed.
    func sayGoodbye() {
        guard hasBeenOnAir, let goodbye = publication?.goodbye else { return }
        let scheduler = adapter.bluez.loop.scheduler
        let delay = adapter.bluez.delayClose()
        // The bus connection is closed when nobody watches an adapter.
        let presence = adapter.bluez.watch(.any, for: .peripheral) { _ in }
        var advertiser: LEAdvertiser?
        let release = Alarm(on: scheduler) { delay.cancel() }
        let end = Alarm(on: scheduler) {
            advertiser.take()?.close()
            presence.cancel()
        }
        func schedule(for airTime: Duration, delaying closeTime: Duration) {
            release.set(after: closeTime)
            end.set(after: airTime)
        }
        advertiser = Self.advertiser(on: adapter) { error in
            guard error == nil else { return schedule(for: .zero, delaying: .zero) }
            schedule(for: Goodbye.airTime, delaying: Self.shortestGoodbye)
        }
        schedule(for: Goodbye.airTime, delaying: Goodbye.airTime)
        var content = Self.content(goodbye.encoded)
        content.isConnectable = false
        content.serviceUUIDs = []
        try? advertiser?.start(content, isDiscoverable: false)
    }

    private func conclude(_ error: NighError?) {
        // While the adapter is discoverable, bluetoothd's flags take three of the fast form's bytes.
        if error?.code == .tooLarge, var regular = publication, regular.fast.take() != nil {
            return send(regular)
        }
        hasBeenOnAir = hasBeenOnAir || error == nil
        onResult(error)
    }

    private func sendHeader() {
        guard publication?.fast == nil, var value = publication?.header else { return }
        value.hasExtended = sendsExtended
        // Flags would show a dual-mode adapter, which BlueZ then calls over Classic.
        try? legacy.start(Self.content(value.encoded), isDiscoverable: false)
    }

    private func dropExtended() {
        sendsExtended = false
        extended.stop()
        sendHeader()
    }

    /// One of Google's scanners for Windows needs the UUID listed too, so it is where it fits.
    private static func content(_ data: [UInt8]) -> AdvertisementData {
        AdvertisementData(
            serviceUUIDs: data.count <= roomBesideList ? [NearbyUUID.service] : [],
            serviceData: [NearbyUUID.service: data], interval: interval)
    }

    private static func advertiser(on adapter: Adapter, onResult: @escaping (NighError?) -> Void)
        -> LEAdvertiser
    {
        let advertiser = LEAdvertiser(bluez: adapter.bluez) { event in
            switch event {
            case .advertisingStarted(.success(let report)):
                let loss = report.adjustments.first {
                    $0.field == .serviceData && $0.change == .leftOut
                }
                onResult(loss.map { NighError(.tooLarge, $0.message) })
            case .advertisingStarted(.failure(let error)), .failed(let error):
                if error.code != .canceled { onResult(error) }
            default: break
            }
        }
        advertiser.adapter = adapter
        return advertiser
    }
}
