// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh
import NighGATT

/// An update is cut to each central's maximum, so only a length that is surely wrong is refused.
private let longestUpdate = 1 << 20
private let mostCentrals = 1024

@_cdecl("nigh_peripheral_respond") @implementation
public func nigh_peripheral_respond(
    _ peripheral: OpaquePointer?, _ request: nigh_att_request_id, _ result: nigh_att_error,
    _ value: UnsafeRawPointer?, _ length: Int
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        guard let code = UInt8(exactly: result) else {
            throw NighError(.invalidArgument, "\(result) is not an ATT error: those are one byte")
        }
        try peripheral.respond(
            to: RequestID(rawValue: request), withResult: ATTError(rawValue: code),
            value: bytes(value, count: length, atMost: GATTLimits.valueLength, "the value"))
    }
}

@_cdecl("nigh_peripheral_respond_with_whole_value") @implementation
public func nigh_peripheral_respond_with_whole_value(
    _ peripheral: OpaquePointer?, _ request: nigh_att_request_id, _ value: UnsafeRawPointer?,
    _ length: Int
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        let value = try bytes(value, count: length, atMost: GATTLimits.valueLength, "the value")
        try peripheral.respond(to: RequestID(rawValue: request), withWholeValue: value)
    }
}

private func update(
    _ handle: OpaquePointer?, _ characteristic: nigh_attribute_id, _ value: UnsafeRawPointer?,
    _ length: Int, _ result: UnsafeMutablePointer<nigh_update_result>?,
    for recipients: () throws(NighError) -> Recipients<CentralID>
) -> nigh_status {
    withPeripheral(handle) { peripheral throws(NighError) in
        let result = result == nil ? nil : try sizedResult(result, "result")
        let centrals = try recipients()
        let outcome = try peripheral.updateValue(
            bytes(value, count: length, atMost: longestUpdate, "the value"),
            for: peripheral.characteristic(AttributeID(rawValue: characteristic)),
            onSubscribedCentrals: centrals)
        result?.pointee = nigh_update_result(
            size: size(of: nigh_update_result.self),
            recipients: UInt32(clamping: outcome.recipients),
            truncated: UInt32(clamping: outcome.truncated),
            shortest_length: UInt32(clamping: outcome.shortestLength))
    }
}

@_cdecl("nigh_peripheral_update_value") @implementation
public func nigh_peripheral_update_value(
    _ peripheral: OpaquePointer?, _ characteristic: nigh_attribute_id, _ value: UnsafeRawPointer?,
    _ length: Int, _ centrals: UnsafePointer<nigh_central_id>?, _ centralCount: Int,
    _ result: UnsafeMutablePointer<nigh_update_result>?
) -> nigh_status {
    update(peripheral, characteristic, value, length, result) { () throws(NighError) in
        let chosen = try elements(centrals, count: centralCount, atMost: mostCentrals, "centrals")
        return .only(chosen.map(CentralID.init))
    }
}

@_cdecl("nigh_peripheral_update_value_for_all") @implementation
public func nigh_peripheral_update_value_for_all(
    _ peripheral: OpaquePointer?, _ characteristic: nigh_attribute_id, _ value: UnsafeRawPointer?,
    _ length: Int, _ result: UnsafeMutablePointer<nigh_update_result>?
) -> nigh_status {
    update(peripheral, characteristic, value, length, result) { .everyone }
}

@_cdecl("nigh_peripheral_subscribed_centrals") @implementation
public func nigh_peripheral_subscribed_centrals(
    _ peripheral: OpaquePointer?, _ characteristic: nigh_attribute_id,
    _ centrals: UnsafeMutablePointer<nigh_central>?, _ centralSize: Int, _ capacity: Int,
    _ count: UnsafeMutablePointer<Int>?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        func report(_ subscribers: [Central]) throws(NighError) {
            try store(
                subscribers.map { nigh_central($0) }, in: centrals, stride: centralSize,
                "central_size", capacity: capacity, count: count)
        }
        // A bad list is named before an unknown id, as in the other calls.
        try report([])
        try report(
            peripheral.subscribedCentrals(
                of: try peripheral.characteristic(AttributeID(rawValue: characteristic))))
    }
}

@_cdecl("nigh_peripheral_set_desired_connection_latency") @implementation
public func nigh_peripheral_set_desired_connection_latency(
    _ peripheral: OpaquePointer?, _ central: nigh_central_id, _ latency: nigh_latency
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try peripheral.setDesiredConnectionLatency(
            enumCase(latency, \.number, "latency"), for: CentralID(rawValue: central))
    }
}

@_cdecl("nigh_peripheral_publish_l2cap_channel") @implementation
public func nigh_peripheral_publish_l2cap_channel(
    _ peripheral: OpaquePointer?, _ encrypted: Int32, _ psm: UnsafeMutablePointer<UInt16>?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        let psm = try required(psm, "the pointer to the PSM")
        psm.pointee = try peripheral.publishL2CAPChannel(withEncryption: encrypted != 0)
    }
}

@_cdecl("nigh_peripheral_unpublish_l2cap_channel") @implementation
public func nigh_peripheral_unpublish_l2cap_channel(_ peripheral: OpaquePointer?, _ psm: UInt16)
    -> nigh_status
{
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try peripheral.unpublishL2CAPChannel(psm)
    }
}
