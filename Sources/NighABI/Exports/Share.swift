// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

/// Runs the body of an export on the object behind `handle`, if that is open.
func withShare(_ handle: OpaquePointer?, _ body: (QuickShare) throws(NighError) -> Void)
    -> nigh_status
{
    status { () throws(NighError) in
        let share: QuickShare = try Handles.object(handle, "the Quick Share handle")
        try share.checkOpen()
        try body(share)
    }
}

@_cdecl("nigh_share_new") @implementation
public func nigh_share_new(
    _ context: OpaquePointer?, _ name: UnsafePointer<CChar>?, _ type: nigh_device_type,
    _ options: OpaquePointer?, _ share: UnsafeMutablePointer<OpaquePointer?>?
) -> nigh_status {
    status { () throws(NighError) in
        try Handles.create(share) { () throws(NighError) in
            try QuickShare(
                name: optionalText(name, "the name"),
                deviceType: enumCase(type, \.number, "device type"),
                options: Settings(options).connections,
                context: Handles.object(context, "the context") as Context)
        }
    }
}

@_cdecl("nigh_share_free") @implementation
public func nigh_share_free(_ share: OpaquePointer?) {
    Handles.remove(share, unless: { (share: QuickShare) in share.context.isInherited })?.close()
}

@_cdecl("nigh_share_set_handler") @implementation
public func nigh_share_set_handler(
    _ share: OpaquePointer?, _ handler: nigh_share_event_fn?, _ user: UnsafeMutableRawPointer?,
    _ release: nigh_release_fn?
) -> nigh_status {
    withShare(share) { share throws(NighError) in
        let forwarder = Handler<ShareEvent> { [weak share] event in
            // In C there is no delegate, so this declines every PIN and offer.
            guard let handler else { return share?.tellDelegate(event) ?? () }
            ShareLoan.lend(event) { handler($0, user) }
        } release: {
            release?(user)
        }
        try share.setHandler(forwarder)
    }
}

@_cdecl("nigh_share_start_receiving") @implementation
public func nigh_share_start_receiving(_ share: OpaquePointer?) -> nigh_status {
    withShare(share) { share throws(NighError) in try share.startReceiving() }
}

@_cdecl("nigh_share_stop_receiving") @implementation
public func nigh_share_stop_receiving(_ share: OpaquePointer?) -> nigh_status {
    withShare(share) { share throws(NighError) in try share.stopReceiving() }
}

@_cdecl("nigh_share_start_discovery") @implementation
public func nigh_share_start_discovery(_ share: OpaquePointer?) -> nigh_status {
    withShare(share) { share throws(NighError) in try share.startDiscovery() }
}

@_cdecl("nigh_share_stop_discovery") @implementation
public func nigh_share_stop_discovery(_ share: OpaquePointer?) -> nigh_status {
    withShare(share) { share throws(NighError) in try share.stopDiscovery() }
}

@_cdecl("nigh_share_qr_code") @implementation
public func nigh_share_qr_code(
    _ share: OpaquePointer?, _ url: UnsafeMutablePointer<CChar>?, _ capacity: Int
) -> nigh_status {
    withShare(share) { share throws(NighError) in
        try store(share.qrCode(), in: url, capacity: capacity, "the URL")
    }
}

@_cdecl("nigh_share_send") @implementation
public func nigh_share_send(
    _ share: OpaquePointer?, _ device: nigh_peer_id, _ sources: UnsafePointer<nigh_share_source>?,
    _ count: Int, _ flags: nigh_share_flags, _ transfer: UnsafeMutablePointer<nigh_transfer_id>?
) -> nigh_status {
    withShare(share) { share throws(NighError) in
        let id = try share.send(
            contents(sources, count: count), to: PeerID(rawValue: device),
            offerFirst: offersFirst(flags))
        transfer?.pointee = id.rawValue
    }
}

@_cdecl("nigh_share_send_to_address") @implementation
public func nigh_share_send_to_address(
    _ share: OpaquePointer?, _ address: UnsafePointer<CChar>?,
    _ sources: UnsafePointer<nigh_share_source>?, _ count: Int, _ flags: nigh_share_flags,
    _ transfer: UnsafeMutablePointer<nigh_transfer_id>?
) -> nigh_status {
    withShare(share) { share throws(NighError) in
        let id = try share.send(
            contents(sources, count: count), toAddress: text(address, "the address"),
            offerFirst: offersFirst(flags))
        transfer?.pointee = id.rawValue
    }
}

@_cdecl("nigh_share_confirm") @implementation
public func nigh_share_confirm(_ share: OpaquePointer?, _ transfer: nigh_transfer_id) -> nigh_status
{
    withShare(share) { share throws(NighError) in
        try share.confirm(TransferID(rawValue: transfer))
    }
}

@_cdecl("nigh_share_accept") @implementation
public func nigh_share_accept(
    _ share: OpaquePointer?, _ transfer: nigh_transfer_id, _ directory: UnsafePointer<CChar>?
) -> nigh_status {
    withShare(share) { share throws(NighError) in
        try share.accept(
            TransferID(rawValue: transfer), intoPath: filePath(directory, "the directory"))
    }
}

@_cdecl("nigh_share_decline") @implementation
public func nigh_share_decline(
    _ share: OpaquePointer?, _ transfer: nigh_transfer_id, _ refusal: nigh_refusal
) -> nigh_status {
    withShare(share) { share throws(NighError) in
        try share.decline(
            TransferID(rawValue: transfer), reason: enumCase(refusal, \.number, "refusal"))
    }
}

@_cdecl("nigh_share_cancel") @implementation
public func nigh_share_cancel(_ share: OpaquePointer?, _ transfer: nigh_transfer_id) -> nigh_status
{
    withShare(share) { share throws(NighError) in
        try share.cancel(TransferID(rawValue: transfer))
    }
}
