/// The names of the standard interfaces.
package enum StandardInterface {
    package static let properties = "org.freedesktop.DBus.Properties"
    package static let objectManager = "org.freedesktop.DBus.ObjectManager"
    package static let peer = "org.freedesktop.DBus.Peer"
}

/// The exported objects, and the standard interfaces that they share.
final class ObjectTree {
    private struct Object {
        let order: UInt64
        let interfaces: [BusInterface]
        let managesObjects: Bool
    }

    private var objects: [String: Object] = [:]
    private var lastOrder: UInt64 = 0

    /// Replaces whatever was at the path.
    func add(_ path: String, _ interfaces: [BusInterface], managesObjects: Bool) -> Registration {
        lastOrder += 1
        objects[path] = Object(
            order: lastOrder, interfaces: interfaces, managesObjects: managesObjects)
        return Registration { [weak self, order = lastOrder] in
            // Released after the change, since what it holds may cancel others as it goes.
            guard let self, let object = objects[path], object.order == order else { return }
            withExtendedLifetime(object) { self.objects[path] = nil }
        }
    }

    func removeAll() { withExtendedLifetime(objects) { objects = [:] } }

    /// A call may leave out the interface.
    func method(_ member: String, of interface: String, at path: String) throws(BusError)
        -> BusMethod
    {
        if interface == StandardInterface.peer, member == "Ping" {
            return BusMethod(member) { $0.reply() }
        }
        guard let object = objects[path] else {
            throw BusError(BusError.Name.unknownObject, "there is no object at \(path)")
        }
        for candidate in object.interfaces where candidate.name == interface || interface.isEmpty {
            if let method = candidate.methods.first(where: { $0.name == member }) { return method }
        }
        switch (interface, member) {
        case (StandardInterface.properties, "GetAll"):
            return BusMethod(member, takes: "s") { Self.answer($0, from: object) }
        case (StandardInterface.properties, "Get"):
            return BusMethod(member, takes: "ss") { Self.answer($0, from: object) }
        case (StandardInterface.properties, "Set"):
            return BusMethod(member, takes: "ssv") {
                $0.fail(BusError(BusError.Name.propertyReadOnly, "no property can be set"))
            }
        case (StandardInterface.objectManager, "GetManagedObjects") where object.managesObjects:
            return BusMethod(member) { $0.reply([self.listing(below: path)]) }
        default:
            throw BusError(BusError.Name.unknownMethod, "there is no method \(interface).\(member)")
        }
    }

    /// Get, or GetAll.
    private static func answer(_ request: BusRequest, from object: Object) {
        let names = request.arguments.compactMap(\.string)
        guard let interface = object.interfaces.first(where: { $0.name == names.first }) else {
            return request.fail(BusError(BusError.Name.unknownInterface, "no such interface"))
        }
        let properties = interface.properties()
        guard let name = names.dropFirst().first else {
            return request.reply([.properties(properties)])
        }
        guard let value = properties[name] else {
            return request.fail(BusError(BusError.Name.unknownProperty, "no such property"))
        }
        request.reply([.variant(value)])
    }

    private func listing(below root: String) -> BusValue {
        let prefix = root == "/" ? root : root + "/"
        let entries = objects.filter { $0.key != root && $0.key.utf8.starts(with: prefix.utf8) }
            .sorted { $0.value.order < $1.value.order }
            .map { path, object in
                let interfaces = object.interfaces.map {
                    (BusValue.string($0.name), BusValue.properties($0.properties()))
                }
                return (
                    BusValue.path(path), BusValue.dictionary(key: "s", value: "a{sv}", interfaces)
                )
            }
        return .dictionary(key: "o", value: "a{sa{sv}}", entries)
    }
}
