import NighDBus

/// What happened to one interface of one of bluetoothd's objects. The cache already shows it.
package struct ObjectChange {
    package enum Kind { case added, changed, removed }

    package let kind: Kind
    package let path: String
    package let interface: String
    /// Those that were signalled, even with their old values. Of a removed interface, its last.
    package let properties: BusProperties
}

/// A copy of bluetoothd's objects, kept from its signals.
struct ObjectCache {
    private(set) var objects: [String: [String: BusProperties]] = [:]

    /// Takes the reply to GetManagedObjects.
    mutating func load(_ listing: BusValue?) -> [ObjectChange] {
        (listing?.properties ?? [:]).sorted { $0.key < $1.key }.flatMap { add($0.key, $0.value) }
    }

    /// Children go before their parents, as when the daemon removes them.
    mutating func removeAll() -> [ObjectChange] {
        objects.sorted { $0.key > $1.key }.flatMap { remove($0.key, Array($0.value.keys)) }
    }

    mutating func apply(_ signal: BusSignal) -> [ObjectChange] {
        let arguments = signal.arguments
        guard arguments.count >= 2, let subject = arguments[0].string else { return [] }
        switch (signal.interface, signal.member) {
        case (StandardInterface.objectManager, "InterfacesAdded"): return add(subject, arguments[1])
        case (StandardInterface.objectManager, "InterfacesRemoved"):
            return remove(subject, arguments[1].strings ?? [])
        case (StandardInterface.properties, "PropertiesChanged"):
            guard objects[signal.path]?[subject] != nil, let changed = arguments[1].properties
            else { return [] }
            for (name, value) in changed { objects[signal.path]?[subject]?[name] = value }
            for name in arguments.last?.strings ?? [] {
                objects[signal.path]?[subject]?[name] = nil
            }
            return [
                ObjectChange(
                    kind: .changed, path: signal.path, interface: subject, properties: changed)
            ]
        default: return []
        }
    }

    private mutating func add(_ path: String, _ interfaces: BusValue) -> [ObjectChange] {
        (interfaces.properties ?? [:]).compactMap { interface, value in
            guard interface.hasPrefix("org.bluez."), let properties = value.properties else {
                return nil
            }
            objects[path, default: [:]][interface] = properties
            return ObjectChange(
                kind: .added, path: path, interface: interface, properties: properties)
        }
    }

    private mutating func remove(_ path: String, _ interfaces: [String]) -> [ObjectChange] {
        defer { if objects[path]?.isEmpty == true { objects[path] = nil } }
        return interfaces.compactMap { interface in
            objects[path]?.removeValue(forKey: interface).map {
                ObjectChange(kind: .removed, path: path, interface: interface, properties: $0)
            }
        }
    }
}
