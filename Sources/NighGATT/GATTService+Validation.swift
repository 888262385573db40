import NighCore

extension GATTService {
    /// Throws for the first fault in the service's own tree, naming the field.
    package func validate() throws(NighError) {
        do throws(FieldFault) {
            try check()
        } catch {
            throw NighError(error.code, "service \(uuid): \(error.field) \(error.problem)")
        }
    }

    private func check() throws(FieldFault) {
        guard uuid != 0x1800, uuid != 0x1801 else {
            throw FieldFault("uuid", "is that of a service which BlueZ provides; choose another")
        }
        let count = characteristics.reduce(0) { $0 + 1 + $1.descriptors.count }
        guard count <= GATTLimits.attributesInService else {
            throw FieldFault(
                "characteristics",
                "has \(count) characteristics and descriptors, and the limit is "
                    + "\(GATTLimits.attributesInService); split the service", .tooLarge)
        }
        var seen = Set<AttributeID>()
        for (index, included) in includedServices.enumerated()
        where !seen.insert(included.id).inserted {
            throw FieldFault("includedServices[\(index)]", "is listed twice; list it once")
        }
        for (index, characteristic) in characteristics.enumerated() {
            let field = "characteristics[\(index)]"
            try checkUnique(characteristic.id, field, among: &seen)
            try characteristic.check(field)
            for (index, descriptor) in characteristic.descriptors.enumerated() {
                try checkUnique(descriptor.id, "\(field).descriptors[\(index)]", among: &seen)
                try descriptor.check("\(field).descriptors[\(index)]")
            }
        }
    }

    private func checkUnique(_ id: AttributeID, _ field: String, among seen: inout Set<AttributeID>)
        throws(FieldFault)
    {
        guard seen.insert(id).inserted else {
            throw FieldFault(field, "is in the service twice; make a new object for each place")
        }
    }
}

extension GATTCharacteristic {
    fileprivate func check(_ field: String) throws(FieldFault) {
        try checkAttribute(field, uuid: uuid, permissions: permissions, value: value)
        guard properties.isSubset(of: .known) else {
            throw FieldFault("\(field).properties", "has a bit that names no property")
        }
        guard !properties.isEmpty else {
            throw FieldFault("\(field).properties", "is empty; give \(uuid) one, such as read")
        }
        let isReadOnly =
            properties.contains(.read) && !properties.canWrite && !properties.canNotify
            && !properties.canIndicate
        guard value == nil || isReadOnly else { throw .fixedValue(field, uuid) }
    }
}

extension GATTDescriptor {
    fileprivate func check(_ field: String) throws(FieldFault) {
        try checkAttribute(field, uuid: uuid, permissions: permissions, value: value)
        guard uuid != 0x2900, uuid != 0x2902 else {
            throw FieldFault(
                "\(field).uuid", "is \(uuid), which BlueZ adds where it is needed; leave it out")
        }
        guard !permissions.isEmpty else {
            throw FieldFault("\(field).permissions", "is empty; make \(uuid) readable or writeable")
        }
    }
}

private func checkAttribute(
    _ field: String, uuid: BluetoothUUID, permissions: AttributePermissions, value: [UInt8]?
) throws(FieldFault) {
    guard !(0x2800...0x2803).map(BluetoothUUID.init(_:)).contains(uuid) else {
        throw FieldFault("\(field).uuid", "is \(uuid), which GATT reserves; choose another")
    }
    guard permissions.isSubset(of: .known) else {
        throw FieldFault("\(field).permissions", "has a bit that names no permission")
    }
    guard let value else { return }
    guard value.count <= GATTLimits.valueLength else {
        throw FieldFault(
            "\(field).value",
            "has \(value.count) bytes, and the limit is \(GATTLimits.valueLength)", .tooLarge)
    }
    guard !permissions.allowsWriting else { throw .fixedValue(field, uuid) }
}

private struct FieldFault: Error {
    let field: String
    let problem: String
    let code: NighError.Code

    init(_ field: String, _ problem: String, _ code: NighError.Code = .invalidArgument) {
        self.field = field
        self.problem = problem
        self.code = code
    }

    static func fixedValue(_ field: String, _ uuid: BluetoothUUID) -> FieldFault {
        FieldFault(
            "\(field).value",
            "is fixed, so \(uuid) must be read-only; leave the value out and answer its requests")
    }
}
