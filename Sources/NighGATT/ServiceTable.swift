import NighCore

/// The services that one server has, in the order in which they were added.
package struct ServiceTable {
    package private(set) var services: [GATTService] = []
    private var characteristics: [AttributeID: GATTCharacteristic] = [:]
    private var descriptors = Set<AttributeID>()

    package init() {}

    package func service(_ id: AttributeID) throws(NighError) -> GATTService {
        guard let service = services.first(where: { $0.id == id }) else {
            throw NighError(.unknownID, "the service was not added, or was removed")
        }
        return service
    }

    package func characteristic(_ id: AttributeID) throws(NighError) -> GATTCharacteristic {
        guard let characteristic = characteristics[id] else {
            throw NighError(
                .unknownID, "the characteristic is in no service that was added; add that first")
        }
        return characteristic
    }

    /// Adding one that is already here changes nothing.
    package mutating func add(_ service: GATTService) throws(NighError) {
        guard !services.contains(service) else { return }
        try service.validate()
        guard services.count < GATTLimits.services else {
            throw NighError(
                .exhausted, "there are already \(GATTLimits.services) services; remove one first")
        }
        for (index, included) in service.includedServices.enumerated()
        where !services.contains(included) {
            throw NighError(
                .invalidState,
                "service \(service.uuid): includedServices[\(index)] (\(included.uuid)) was not "
                    + "added; add it first")
        }
        for (index, characteristic) in service.characteristics.enumerated()
        where characteristics[characteristic.id] != nil
            || characteristic.descriptors.contains(where: { descriptors.contains($0.id) })
        {
            throw NighError(
                .invalidArgument,
                "service \(service.uuid): characteristics[\(index)], or a descriptor of it, is "
                    + "already in another service; make a new object for each place")
        }
        services.append(service)
        for characteristic in service.characteristics {
            characteristics[characteristic.id] = characteristic
            descriptors.formUnion(characteristic.descriptors.map(\.id))
        }
    }

    package mutating func remove(_ service: GATTService) throws(NighError) {
        _ = try self.service(service.id)
        if let includer = services.first(where: { $0.includedServices.contains(service) }) {
            throw NighError(
                .invalidState,
                "service \(service.uuid) is included by \(includer.uuid); remove that first")
        }
        services.removeAll { $0 == service }
        for characteristic in service.characteristics {
            characteristics[characteristic.id] = nil
            descriptors.subtract(characteristic.descriptors.map(\.id))
        }
    }
}
