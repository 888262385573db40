import CNigh
import Nigh
import NighGATT

func uuid(_ pointer: UnsafePointer<CChar>?, _ name: String) throws(NighError) -> BluetoothUUID {
    try BluetoothUUID(string: text(pointer, name), field: name)
}

/// Turns a caller's tree of structs into a service, and gives the structs their ids.
struct ServiceReader {
    private typealias IDField = UnsafeMutablePointer<nigh_attribute_id>

    private let manager: PeripheralManager
    /// The `id` of each struct, in the order of `attributeIDs`.
    private var idFields: [IDField] = []
    private var seen = Set<UnsafeRawPointer>()

    static func add(_ tree: UnsafeMutablePointer<nigh_gatt_service>?, to manager: PeripheralManager)
        throws(NighError)
    {
        var reader = ServiceReader(manager: manager)
        var service = try reader.service(tree)
        let before = reader.idFields.map(\.pointee)
        if let added = try? manager.service(AttributeID(rawValue: before[0])),
            added.hasSameContent(as: service)
        {
            service = added
        }
        // Another thread may dispatch an event about them before `add` returns.
        reader.write(service.attributeIDs)
        do {
            try manager.add(service)
        } catch {
            reader.write(before)
            throw error
        }
    }

    /// Leaves alone those that are right, which other threads may be reading.
    private func write(_ ids: [nigh_attribute_id]) {
        for (field, id) in zip(idFields, ids) where field.pointee != id { field.pointee = id }
    }

    private mutating func service(_ pointer: UnsafeMutablePointer<nigh_gatt_service>?)
        throws(NighError) -> GATTService
    {
        let given = try visit(pointer, id: \.id, "service")
        let type = try uuid(given.uuid, "service.uuid")
        var characteristics: [GATTCharacteristic] = []
        let list = try elements(
            given.characteristics, count: given.characteristic_count,
            atMost: GATTLimits.attributesInService, "service.characteristics")
        for (index, each) in list.enumerated() {
            characteristics.append(try characteristic(each, "service.characteristics[\(index)]"))
        }
        return GATTService(
            type, isPrimary: given.secondary == 0, characteristics: characteristics,
            includedServices: try included(by: given))
    }

    private func included(by given: nigh_gatt_service) throws(NighError) -> [GATTService] {
        let ids = try elements(
            given.included_services, count: given.included_service_count,
            atMost: GATTLimits.services, "service.included_services")
        return try ids.enumerated().map { index, id throws(NighError) in
            do throws(NighError) {
                return try manager.service(AttributeID(rawValue: id))
            } catch  where error.code == .unknownID {
                throw NighError(
                    .invalidState, "service.included_services[\(index)] was not added; add it first"
                )
            }
        }
    }

    private mutating func characteristic(
        _ pointer: UnsafeMutablePointer<nigh_gatt_characteristic>?, _ name: String
    ) throws(NighError) -> GATTCharacteristic {
        let given = try visit(pointer, id: \.id, name)
        var descriptors: [GATTDescriptor] = []
        let list = try elements(
            given.descriptors, count: given.descriptor_count,
            atMost: GATTLimits.attributesInService, "\(name).descriptors")
        for (index, each) in list.enumerated() {
            descriptors.append(try descriptor(each, "\(name).descriptors[\(index)]"))
        }
        return try GATTCharacteristic(
            uuid(given.uuid, "\(name).uuid"),
            properties: CharacteristicProperties(rawValue: given.properties),
            value: fixedValue(given.value, given.value_len, name),
            permissions: AttributePermissions(number: given.permissions), descriptors: descriptors)
    }

    private mutating func descriptor(
        _ pointer: UnsafeMutablePointer<nigh_gatt_descriptor>?, _ name: String
    ) throws(NighError) -> GATTDescriptor {
        let given = try visit(pointer, id: \.id, name)
        return try GATTDescriptor(
            uuid(given.uuid, "\(name).uuid"), value: fixedValue(given.value, given.value_len, name),
            permissions: AttributePermissions(number: given.permissions) ?? .readable)
    }

    private func fixedValue(_ value: UnsafeRawPointer?, _ length: Int, _ name: String)
        throws(NighError) -> [UInt8]?
    {
        guard value != nil || length != 0 else { return nil }
        return try bytes(value, count: length, atMost: GATTLimits.valueLength, "\(name).value")
    }

    /// Copies one struct of the tree, and notes where its id goes.
    private mutating func visit<Struct: BitwiseCopyable>(
        _ pointer: UnsafeMutablePointer<Struct>?, id: WritableKeyPath<Struct, nigh_attribute_id>,
        _ name: String
    ) throws(NighError) -> Struct {
        let pointer = try required(pointer, name)
        guard seen.insert(pointer).inserted else {
            throw NighError(
                .invalidArgument, "\(name) is in the service twice; give each place its own struct")
        }
        guard idFields.count <= GATTLimits.attributesInService else {
            throw NighError(
                .tooLarge,
                "the service has over \(GATTLimits.attributesInService) characteristics and "
                    + "descriptors; split it")
        }
        let given = try sized(pointer, name)
        idFields.append(try required(pointer.pointer(to: id), name))
        return given
    }
}

extension GATTService {
    /// Its own, then each characteristic's, followed by those of its descriptors.
    fileprivate var attributeIDs: [nigh_attribute_id] {
        ([id] + characteristics.flatMap { [$0.id] + $0.descriptors.map(\.id) }).map(\.rawValue)
    }

    fileprivate func hasSameContent(as other: GATTService) -> Bool {
        uuid == other.uuid && isPrimary == other.isPrimary
            && includedServices == other.includedServices
            && characteristics.elementsEqual(other.characteristics) { $0.hasSameContent(as: $1) }
    }
}

extension GATTCharacteristic {
    fileprivate func hasSameContent(as other: GATTCharacteristic) -> Bool {
        uuid == other.uuid && properties == other.properties && permissions == other.permissions
            && value == other.value
            && descriptors.elementsEqual(other.descriptors) {
                $0.uuid == $1.uuid && $0.permissions == $1.permissions && $0.value == $1.value
            }
    }
}
