import NighCore
import NighWire

/// The stored form. Numbers are big-endian, a list has a 16-bit count before it, and what is
/// optional is a list of at most one.
///
///     state           list of service, optional advertisement
///     service         uuid, primary (8), list of included (index, 16), list of characteristic
///     characteristic  uuid, properties (32), permissions (32), optional bytes, list of descriptor
///     descriptor      uuid, permissions (32), optional bytes
///     advertisement   optional name, list of uuid, list of (uuid, bytes), list of (16, bytes),
///                     optional milliseconds (16), optional dBm (8), connectable (8), extended (8)
extension RestoredState {
    package static let formatVersion: UInt8 = 1

    /// Only for what has been validated, which keeps every count and number in range.
    package var encoded: [UInt8] {
        var out = Writer()
        out.list(services) { out, service in
            out.bytes += service.uuid.bytes
            out.flag(service.isPrimary)
            out.list(service.includedServices.compactMap(services.firstIndex)) {
                $0.number(UInt16($1))
            }
            out.list(service.characteristics) { $0.characteristic($1) }
        }
        out.optional(advertisement) { $0.advertisement($1) }
        return out.bytes
    }

    /// Makes new services, and checks them as if they were being added.
    package init(decoding bytes: [UInt8]) throws(WireError) {
        var reader = ByteReader(Bytes(bytes))
        var table = ServiceTable()
        _ = try reader.list { reader throws(WireError) in
            let service = try reader.service(after: table.services)
            guard (try? table.add(service)) != nil else { throw .malformed("service") }
        }
        let advertisement = try reader.optional { reader throws(WireError) in
            try reader.advertisement()
        }
        guard reader.isAtEnd else { throw .malformed("end") }
        self.init(services: table.services, advertisement: advertisement)
    }
}

private struct Writer {
    var bytes: [UInt8] = []

    mutating func number(_ value: some FixedWidthInteger) {
        withUnsafeBytes(of: value.bigEndian) { bytes += $0 }
    }

    mutating func flag(_ value: Bool) { bytes.append(value ? 1 : 0) }

    mutating func list<Item>(_ items: [Item], _ write: (inout Writer, Item) -> Void) {
        number(UInt16(items.count))
        for item in items { write(&self, item) }
    }

    mutating func optional<Item>(_ item: Item?, _ write: (inout Writer, Item) -> Void) {
        list(item.map { [$0] } ?? [], write)
    }

    mutating func data(_ value: [UInt8]) {
        number(UInt16(value.count))
        bytes += value
    }

    mutating func characteristic(_ characteristic: GATTCharacteristic) {
        bytes += characteristic.uuid.bytes
        number(characteristic.properties.rawValue)
        number(characteristic.permissions.rawValue)
        optional(characteristic.value) { $0.data($1) }
        list(characteristic.descriptors) { out, descriptor in
            out.bytes += descriptor.uuid.bytes
            out.number(descriptor.permissions.rawValue)
            out.optional(descriptor.value) { $0.data($1) }
        }
    }

    mutating func advertisement(_ advertisement: AdvertisementData) {
        optional(advertisement.localName) { $0.data(Array($1.utf8)) }
        list(advertisement.serviceUUIDs) { $0.bytes += $1.bytes }
        list(advertisement.serviceData.sorted { $0.key < $1.key }) { out, entry in
            out.bytes += entry.key.bytes
            out.data(entry.value)
        }
        list(advertisement.manufacturerData.sorted { $0.key < $1.key }) { out, entry in
            out.number(entry.key)
            out.data(entry.value)
        }
        optional(advertisement.interval) { $0.number(UInt16($1.wholeMilliseconds)) }
        optional(advertisement.transmitPower) { $0.number(Int8($1)) }
        flag(advertisement.isConnectable)
        flag(advertisement.allowsExtended)
    }
}

extension ByteReader {
    fileprivate mutating func list<Item>(_ read: (inout ByteReader) throws(WireError) -> Item)
        throws(WireError) -> [Item]
    {
        var items: [Item] = []
        for _ in 0..<(try bigEndian(UInt16.self)) { items.append(try read(&self)) }
        return items
    }

    fileprivate mutating func optional<Item>(_ read: (inout ByteReader) throws(WireError) -> Item)
        throws(WireError) -> Item?
    {
        let items = try list(read)
        guard items.count <= 1 else { throw .malformed("count") }
        return items.first
    }

    private mutating func data() throws(WireError) -> [UInt8] {
        try take(try bigEndian(UInt16.self)).array
    }

    private mutating func optionalData() throws(WireError) -> [UInt8]? {
        try optional { reader throws(WireError) in try reader.data() }
    }

    private mutating func uuid() throws(WireError) -> BluetoothUUID {
        guard let uuid = BluetoothUUID(bytes: try take(16)) else { throw .malformed("UUID") }
        return uuid
    }

    fileprivate mutating func service(after earlier: [GATTService]) throws(WireError) -> GATTService
    {
        let uuid = try uuid()
        let isPrimary = try byte() != 0
        let included = try list { reader throws(WireError) in
            let index = Int(try reader.bigEndian(UInt16.self))
            guard index < earlier.count else { throw .malformed("included service") }
            return earlier[index]
        }
        let characteristics = try list { reader throws(WireError) in try reader.characteristic() }
        return GATTService(
            uuid, isPrimary: isPrimary, characteristics: characteristics, includedServices: included
        )
    }

    private mutating func characteristic() throws(WireError) -> GATTCharacteristic {
        let uuid = try uuid()
        let properties = CharacteristicProperties(rawValue: try bigEndian())
        let permissions = AttributePermissions(rawValue: try bigEndian())
        let value = try optionalData()
        let descriptors = try list { reader throws(WireError) in
            let uuid = try reader.uuid()
            let permissions = AttributePermissions(rawValue: try reader.bigEndian())
            return GATTDescriptor(uuid, value: try reader.optionalData(), permissions: permissions)
        }
        return GATTCharacteristic(
            uuid, properties: properties, value: value, permissions: permissions,
            descriptors: descriptors)
    }

    fileprivate mutating func advertisement() throws(WireError) -> AdvertisementData {
        var result = AdvertisementData()
        result.localName = try optionalData().map { String(decoding: $0, as: UTF8.self) }
        result.serviceUUIDs = try list { reader throws(WireError) in try reader.uuid() }
        _ = try list { reader throws(WireError) in
            let uuid = try reader.uuid()
            result.serviceData[uuid] = try reader.data()
        }
        _ = try list { reader throws(WireError) in
            let company = try reader.bigEndian(UInt16.self)
            result.manufacturerData[company] = try reader.data()
        }
        result.interval = try optional { reader throws(WireError) in
            .milliseconds(try reader.bigEndian(UInt16.self))
        }
        result.transmitPower = try optional { reader throws(WireError) in
            Int(Int8(bitPattern: try reader.byte()))
        }
        result.isConnectable = try byte() != 0
        result.allowsExtended = try byte() != 0
        guard (try? result.validate()) != nil else { throw .malformed("advertisement") }
        return result
    }
}
