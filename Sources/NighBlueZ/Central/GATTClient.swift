import NighCore
import NighDBus

/// A characteristic of a connected peer.
package struct RemoteCharacteristic: Equatable {
    package let path: String
    /// The path of its service, which tells apart two with one UUID.
    package let service: String
    /// In lower case, and 128 bits long.
    package let uuid: String
    package let flags: [String]
    /// The link's ATT MTU.
    package let mtu: Int
}

/// The attributes of one connected peer. It keeps the link until it is closed.
package final class GATTClient {
    private struct Operation {
        let path: String
        let member: String
        let arguments: [BusValue]
        let completion: (Result<[BusValue], NighError>) -> Void
    }

    private static let defaultMTU = 23
    /// ATT's own limit is 30 s.
    private static let timeLimit = Duration.seconds(32)
    /// bluetoothd takes one write to a characteristic at a time, from all of its clients together.
    private static let busyPause = Duration.milliseconds(20)
    private static let busyRetryLimit = 250

    /// Called once if the peer, the adapter or the daemon goes, after which no completion is.
    package var onClose: ((NighError) -> Void)?
    package let peer: DeviceAddress

    private let adapter: Adapter
    private let path: String
    private var registrations: [Registration] = []
    private var operations = Queue<Operation>()
    private var call: Registration?
    private var busyRetries = 0
    private var subscriptions: [String: ([UInt8]) -> Void] = [:]
    private lazy var retry = Alarm(on: adapter.bluez.loop.scheduler) { [weak self] in
        self?.advance()
    }

    init(_ adapter: Adapter, path: String, peer: DeviceAddress) {
        self.adapter = adapter
        self.path = path
        self.peer = peer
        registrations = [adapter.hold(peer), adapter.deviceObservers.add { self.receive($0) }]
    }

    /// Those of every service with this UUID, in the order of their handles.
    package func characteristics(of service: String) -> [RemoteCharacteristic] {
        let (bluez, wanted) = (adapter.bluez, service.lowercased())
        return bluez.cache.objects.keys.filter { $0.hasPrefix(path + "/") }.sorted().compactMap {
            guard let properties = bluez.properties($0, BlueZInterface.characteristic),
                let parent = properties["Service"]?.string, let uuid = properties["UUID"]?.string,
                bluez.properties(parent, BlueZInterface.service)?["UUID"]?.string == wanted
            else { return nil }
            return RemoteCharacteristic(
                path: $0, service: parent, uuid: uuid, flags: properties["Flags"]?.strings ?? [],
                mtu: max(properties["MTU"]?.integer ?? 0, Self.defaultMTU))
        }
    }

    /// Reads the whole value, however long.
    package func read(
        _ characteristic: RemoteCharacteristic,
        completion: @escaping (Result<[UInt8], NighError>) -> Void
    ) {
        enqueue(characteristic, "ReadValue", [.properties([:])]) {
            completion($0.map { $0.first?.bytes ?? [] })
        }
    }

    package func write(
        _ characteristic: RemoteCharacteristic, _ value: [UInt8], withResponse: Bool = true,
        completion: @escaping (NighError?) -> Void
    ) {
        let options: BusProperties = ["type": .string(withResponse ? "request" : "command")]
        enqueue(characteristic, "WriteValue", [.bytes(value), .properties(options)]) {
            completion($0.failure)
        }
    }

    /// `onValue` gets notifications and indications, and also the result of anyone's read.
    package func subscribe(
        _ characteristic: RemoteCharacteristic, onValue: @escaping ([UInt8]) -> Void,
        completion: @escaping (NighError?) -> Void
    ) {
        guard !registrations.isEmpty else { return }
        if subscriptions.updateValue(onValue, forKey: characteristic.path) == nil {
            adapter.subscriberCounts[characteristic.path, default: 0] += 1
        }
        enqueue(characteristic, "StartNotify", []) { completion($0.failure) }
    }

    /// Unsubscribes, and drops the operations that have not begun. No callback follows.
    package func close() {
        for path in subscriptions.keys {
            let others = adapter.subscriberCounts[path, default: 1] - 1
            adapter.subscriberCounts[path] = others > 0 ? others : nil
            guard others == 0, adapter.isPresent else { continue }
            adapter.bluez.call(path, BlueZInterface.characteristic, "StopNotify")
        }
        (onClose, subscriptions, operations) = (nil, [:], Queue())
        call.take()?.cancel()
        retry.cancel()
        for registration in registrations { registration.cancel() }
        registrations = []
    }

    private func enqueue(
        _ characteristic: RemoteCharacteristic, _ member: String, _ arguments: [BusValue],
        completion: @escaping (Result<[BusValue], NighError>) -> Void
    ) {
        guard !registrations.isEmpty else { return }
        operations.push(
            Operation(
                path: characteristic.path, member: member, arguments: arguments,
                completion: completion))
        advance()
    }

    private func advance() {
        guard call == nil, retry.deadline == nil, let operation = operations.first else { return }
        call = adapter.bluez.call(
            operation.path, BlueZInterface.characteristic, operation.member, operation.arguments,
            timeout: Self.timeLimit
        ) { [self] result in
            call = nil
            if result.failure?.isBlueZ("InProgress") == true, busyRetries < Self.busyRetryLimit {
                busyRetries += 1
                return retry.set(after: Self.busyPause)
            }
            busyRetries = 0
            _ = operations.pop()
            advance()
            operation.completion(
                result.mapError { $0.explaining("\(operation.member) failed on \(peer)") })
        }
    }

    private func receive(_ change: ObjectChange?) {
        guard let change else { return end(adapter.goneError) }
        if change.path == path, change.interface == BlueZInterface.device {
            // Connected is for both transports together, and ServicesResolved falls with either.
            let isDown =
                change.properties["Connected"]?.bool == false
                || change.properties["ServicesResolved"]?.bool == false
                    && !adapter.isLinkedOverLE(peer.address)
            guard change.kind == .removed || isDown else { return }
            end(NighError(.notConnected, "\(peer) disconnected"))
        } else if let onValue = subscriptions[change.path] {
            guard change.kind != .removed else {
                return end(NighError(.notConnected, "\(peer) withdrew its service"))
            }
            if let value = change.properties["Value"]?.bytes { onValue(value) }
        }
    }

    private func end(_ error: NighError) {
        let onClose = onClose
        close()
        onClose?(error)
    }
}

extension Result {
    package var failure: Failure? { if case .failure(let error) = self { error } else { nil } }
}
