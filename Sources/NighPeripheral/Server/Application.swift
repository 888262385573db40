import NighBlueZ
import NighCore
import NighDBus
import NighGATT

extension BlueZInterface {
    fileprivate static let descriptor = "org.bluez.GattDescriptor1"
}

/// What a server's objects share, for as long as it has one adapter.
struct ServerContext {
    let adapter: Adapter
    let centrals: CentralDirectory
    let requests: RequestDesk
    let backlog: RadioBacklog
    let events: EventOutlet
    let queueLimit: Int
}

/// One tree of D-Bus objects, which bluetoothd reads once: a service, and those tied to it by
/// inclusion.
final class Application {
    private(set) var services: [GATTService]
    private(set) var subscriptions: [GATTCharacteristic: Subscriptions] = [:]

    private let context: ServerContext
    private let root: String
    private let rootExport: Registration
    private var exports: [GATTService: [Registration]] = [:]
    private var registration: DaemonRegistration?

    private var bus: Bus { context.adapter.bluez.bus }

    /// An included service must come before those that include it.
    init(_ services: [GATTService], context: ServerContext, then: @escaping (BusError?) -> Void) {
        self.services = services
        self.context = context
        root = context.adapter.bluez.newPath("application")
        rootExport = context.adapter.bluez.bus.export(root, [], managesObjects: true)
        for service in services { exports[service] = export(service) }
        registration = DaemonRegistration(.application, at: root, on: context.adapter, then: then)
    }

    /// Takes out one service and leaves the others undisturbed.
    func remove(_ service: GATTService) {
        guard services != [service] else { return withdraw() }
        // If the bus is gone, so is the service.
        try? bus.emit(
            root, StandardInterface.objectManager, "InterfacesRemoved",
            [.path(path(of: service)), .strings([BlueZInterface.service])])
        end(service)
        context.requests.abandon(for: service)
        for export in exports.removeValue(forKey: service) ?? [] { export.cancel() }
    }

    func withdraw() {
        for service in services { end(service) }
        registration.take()?.withdraw { [self] in
            for service in exports.keys { context.requests.abandon(for: service) }
            rootExport.cancel()
            for export in exports.values.joined() { export.cancel() }
            exports = [:]
        }
    }

    private func end(_ service: GATTService) {
        services.removeAll { $0 == service }
        for characteristic in service.characteristics {
            subscriptions.removeValue(forKey: characteristic)?.close()
        }
    }

    private func path(of service: GATTService) -> String { "\(root)/service\(service.id.rawValue)" }

    private func export(_ service: GATTService) -> [Registration] {
        let path = path(of: service)
        var properties: BusProperties = [
            "UUID": .string(service.uuid.longForm), "Primary": .bool(service.isPrimary),
        ]
        if !service.includedServices.isEmpty {
            properties["Includes"] = .paths(service.includedServices.map(self.path(of:)))
        }
        return [export(path, BlueZInterface.service, properties, [])]
            + service.characteristics.flatMap { export($0, in: path) }
    }

    private func export(_ characteristic: GATTCharacteristic, in service: String) -> [Registration]
    {
        let path = "\(service)/characteristic\(characteristic.id.rawValue)"
        var target = RequestDesk.Target(
            characteristic: characteristic, features: context.adapter.features)
        var methods = context.requests.methods(for: target)
        var properties: BusProperties = [
            "UUID": .string(characteristic.uuid.longForm), "Service": .path(service),
            "Flags": .strings(characteristic.flags),
        ]
        if characteristic.properties.canNotify || characteristic.properties.canIndicate {
            let notifier = Notifier(characteristic, at: path, context: context)
            subscriptions[characteristic] = notifier.subscriptions
            methods += notifier.methods
            properties["NotifyAcquired"] = .bool(false)
        }
        var registrations = [export(path, BlueZInterface.characteristic, properties, methods)]
        for descriptor in characteristic.descriptors {
            target.descriptor = descriptor
            let properties: BusProperties = [
                "UUID": .string(descriptor.uuid.longForm), "Characteristic": .path(path),
                "Flags": .strings(descriptor.flags),
            ]
            registrations.append(
                export(
                    "\(path)/descriptor\(descriptor.id.rawValue)", BlueZInterface.descriptor,
                    properties, context.requests.methods(for: target)))
        }
        return registrations
    }

    private func export(
        _ path: String, _ interface: String, _ properties: BusProperties, _ methods: [BusMethod]
    ) -> Registration {
        bus.export(path, [BusInterface(interface, properties: { properties }, methods: methods)])
    }
}
