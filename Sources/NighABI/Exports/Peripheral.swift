// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

/// Runs the body of an export on the peripheral behind `handle`, if that is open.
func withPeripheral(_ handle: OpaquePointer?, _ body: (PeripheralManager) throws(NighError) -> Void)
    -> nigh_status
{
    status { () throws(NighError) in
        let peripheral: PeripheralManager = try Handles.object(handle, "the peripheral")
        try peripheral.checkOpen()
        try body(peripheral)
    }
}

@_cdecl("nigh_peripheral_new") @implementation
public func nigh_peripheral_new(
    _ context: OpaquePointer?, _ options: OpaquePointer?,
    _ peripheral: UnsafeMutablePointer<OpaquePointer?>?
) -> nigh_status {
    status { () throws(NighError) in
        try Handles.create(peripheral) { () throws(NighError) in
            try PeripheralManager(
                options: Settings(options).peripheral,
                context: Handles.object(context, "the context") as Context)
        }
    }
}

@_cdecl("nigh_peripheral_free") @implementation
public func nigh_peripheral_free(_ peripheral: OpaquePointer?) {
    Handles.remove(
        peripheral, unless: { (manager: PeripheralManager) in manager.context.isInherited })?
        .close()
}

@_cdecl("nigh_peripheral_set_handler") @implementation
public func nigh_peripheral_set_handler(
    _ peripheral: OpaquePointer?, _ handler: nigh_peripheral_event_fn?,
    _ user: UnsafeMutableRawPointer?, _ release: nigh_release_fn?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        let forwarder = Handler<PeripheralEvent> { [weak peripheral] event in
            // A C peripheral has no delegate, so this refuses every request.
            guard let handler else { return peripheral?.tellDelegate(event) ?? () }
            PeripheralLoan.lend(event) { handler($0, user) }
        } release: {
            release?(user)
        }
        try peripheral.setHandler(forwarder)
    }
}

@_cdecl("nigh_peripheral_get_status") @implementation
public func nigh_peripheral_get_status(
    _ peripheral: OpaquePointer?, _ status: UnsafeMutablePointer<nigh_peripheral_status>?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try sizedResult(status, "status").pointee = nigh_peripheral_status(peripheral.status)
    }
}

@_cdecl("nigh_peripheral_add_service") @implementation
public func nigh_peripheral_add_service(
    _ peripheral: OpaquePointer?, _ service: UnsafeMutablePointer<nigh_gatt_service>?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try ServiceReader.add(service, to: peripheral)
    }
}

@_cdecl("nigh_peripheral_remove_service") @implementation
public func nigh_peripheral_remove_service(
    _ peripheral: OpaquePointer?, _ service: nigh_attribute_id
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try peripheral.remove(peripheral.service(AttributeID(rawValue: service)))
    }
}

@_cdecl("nigh_peripheral_remove_all_services") @implementation
public func nigh_peripheral_remove_all_services(_ peripheral: OpaquePointer?) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try peripheral.removeAllServices()
    }
}

@_cdecl("nigh_peripheral_services") @implementation
public func nigh_peripheral_services(
    _ peripheral: OpaquePointer?, _ services: UnsafeMutablePointer<nigh_attribute_id>?,
    _ capacity: Int, _ count: UnsafeMutablePointer<Int>?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        let ids = peripheral.services.map(\.id.rawValue)
        try store(ids, in: services, capacity: capacity, count: count)
    }
}

@_cdecl("nigh_peripheral_start_advertising") @implementation
public func nigh_peripheral_start_advertising(
    _ peripheral: OpaquePointer?, _ given: UnsafePointer<nigh_advertisement_data>?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try peripheral.startAdvertising(advertisement(given))
    }
}

@_cdecl("nigh_peripheral_stop_advertising") @implementation
public func nigh_peripheral_stop_advertising(_ peripheral: OpaquePointer?) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        try peripheral.stopAdvertising()
    }
}

@_cdecl("nigh_peripheral_is_advertising") @implementation
public func nigh_peripheral_is_advertising(
    _ peripheral: OpaquePointer?, _ advertising: UnsafeMutablePointer<Int32>?
) -> nigh_status {
    withPeripheral(peripheral) { peripheral throws(NighError) in
        let answer = try required(advertising, "the pointer to the answer")
        answer.pointee = peripheral.isAdvertising ? 1 : 0
    }
}
