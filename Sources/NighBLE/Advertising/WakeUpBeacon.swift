import NighBlueZ
import NighCore
import NighGATT
import NighPeripheral

/// Keeps Quick Share's wake-up beacon on the air, whenever there is an adapter with a free slot.
/// An idle phone advertises only after it has heard one. Use it under the loop's lock.
package final class WakeUpBeacon {
    private static let uuid: BluetoothUUID = 0xfe2c
    private static let retryTime = Duration.seconds(5)

    private let content: AdvertisementData
    private let log: Log
    private var watch: AdapterWatch?
    private var advertiser: LEAdvertiser?
    private var retry: Alarm?
    private var hasWarned = false

    package init(_ serviceData: [UInt8], bluez: BlueZ, adapter: AdapterChoice) {
        content = AdvertisementData(
            serviceData: [Self.uuid: serviceData], interval: .milliseconds(100),
            isConnectable: false)
        log = bluez.log
        advertiser = LEAdvertiser(bluez: bluez) { [weak self] in
            if case .advertisingStarted(.failure(let error)) = $0 { self?.failed(error) }
        }
        retry = Alarm(on: bluez.loop.scheduler) { [weak self] in self?.start() }
        watch = bluez.watch(adapter, for: .peripheral) { [weak self] in
            self?.advertiser?.adapter = $0.poweredAdapter
        }
        advertiser?.adapter = watch?.status.poweredAdapter
        start()
    }

    package func close() {
        retry.take()?.cancel()
        advertiser.take()?.close()
        watch.take()?.cancel()
    }

    private func start() { try? advertiser?.start(content, isDiscoverable: false) }

    private func failed(_ error: NighError) {
        guard error.code != .canceled else { return }
        log(hasWarned ? .debug : .warning, "idle phones cannot be woken for now: \(error)")
        hasWarned = true
        retry?.set(after: Self.retryTime)
    }
}
