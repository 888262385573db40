import CNigh
import Nigh
import NighGATT

/// Copies a caller's advertisement.
func advertisement(_ pointer: UnsafePointer<nigh_advertisement_data>?) throws(NighError)
    -> AdvertisementData
{
    let given = try sized(pointer, "advertisement")
    var made = AdvertisementData(
        localName: try optionalText(given.local_name, "advertisement.local_name"),
        interval: timeLimit(given.interval_ms),
        transmitPower: given.has_transmit_power == 0 ? nil : Int(given.transmit_power),
        isConnectable: given.not_connectable == 0, allowsExtended: given.allows_extended != 0)
    for (name, each) in try list(given.service_uuids, given.service_uuid_count, "service_uuids") {
        made.serviceUUIDs.append(try uuid(each, name))
    }
    for (name, each) in try list(given.service_data, given.service_data_count, "service_data") {
        try put(each.data, each.len, in: &made.serviceData[uuid(each.uuid, "\(name).uuid")], name)
    }
    for (name, each) in try list(
        given.manufacturer_data, given.manufacturer_data_count, "manufacturer_data")
    {
        try put(each.data, each.len, in: &made.manufacturerData[each.company_id], name)
    }
    return made
}

/// Each item of a list, with what an error calls it.
private func list<Item>(_ start: UnsafePointer<Item>?, _ count: Int, _ field: String)
    throws(NighError) -> [(name: String, item: Item)]
{
    let name = "advertisement.\(field)"
    return try elements(start, count: count, atMost: GATTLimits.advertisedItems, name)
        .enumerated().map { ("\(name)[\($0)]", $1) }
}

private func put(_ data: UnsafeRawPointer?, _ length: Int, in slot: inout [UInt8]?, _ name: String)
    throws(NighError)
{
    guard slot == nil else {
        throw NighError(.invalidArgument, "\(name) has the key of an earlier entry; join the two")
    }
    slot = try bytes(data, count: length, atMost: GATTLimits.valueLength, "\(name).data")
}
