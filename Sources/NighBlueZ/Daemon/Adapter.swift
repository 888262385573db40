import NighCore
import NighDBus
import NighSystem

/// One adapter, from its appearance until it or the daemon goes. When it returns it is a new
/// object, with which nothing is registered.
package final class Adapter: Equatable {
    package let bluez: BlueZ
    package let path: String
    /// "hci0"
    package let name: String
    package let address: BluetoothAddress
    package let features: Features
    package private(set) var isPresent = true

    let appearance: Instant
    private(set) lazy var scanner = Scanner(self)
    private(set) lazy var links = PeerLinks(self)
    /// Tells of this adapter's devices and their attributes, and nil when the adapter has gone.
    let deviceObservers = Observers<ObjectChange?>()
    /// Opened when it is first needed.
    var statisticsSocket: Descriptor?
    /// By characteristic. bluetoothd gives a bus connection one subscription, which clients share.
    var subscriberCounts: [String: Int] = [:]

    init?(_ bluez: BlueZ, path: String) {
        let properties = bluez.properties(path, BlueZInterface.adapter)
        guard let address = properties?["Address"]?.string.flatMap(BluetoothAddress.init) else {
            return nil
        }
        self.bluez = bluez
        self.path = path
        self.address = address
        name = String(path.split(separator: "/").last ?? "")
        features = Features(
            modalias: properties?["Modalias"]?.string, has: { properties?[$0] != nil })
        appearance = bluez.loop.scheduler.now
    }

    package static func == (left: Adapter, right: Adapter) -> Bool { left === right }

    /// Those of `Adapter1`.
    package var properties: BusProperties {
        isPresent ? bluez.properties(path, BlueZInterface.adapter) ?? [:] : [:]
    }

    package var isPowered: Bool { properties["Powered"]?.bool == true }

    /// The kernel's number for it.
    var index: UInt16? { UInt16(name.dropFirst("hci".count)) }

    var goneError: NighError { NighError(.unavailable, "Bluetooth adapter \(name) has gone") }

    /// Sets a property of `Adapter1`.
    @discardableResult
    package func set(_ property: String, to value: BusValue, completion: Bus.Completion?)
        -> Registration
    {
        bluez.call(
            path, StandardInterface.properties, "Set",
            [.string(BlueZInterface.adapter), .string(property), .variant(value)],
            completion: completion)
    }

    func owns(_ object: String) -> Bool {
        object.utf8.starts(with: path.utf8)
            && object.utf8.dropFirst(path.utf8.count).first == UInt8(ascii: "/")
    }

    func receive(_ change: ObjectChange) {
        if change.path == path {
            if change.properties["Powered"]?.bool == false { scanner.reset() }
        } else if owns(change.path) {
            deviceObservers.tell(change)
        }
    }

    func vanish() {
        isPresent = false
        statisticsSocket = nil
        scanner.reset()
        links.dropAll()
        deviceObservers.tellOnce(nil)
    }
}
