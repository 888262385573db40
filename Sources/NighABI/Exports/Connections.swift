// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

@_cdecl("nigh_manager_new") @implementation
public func nigh_manager_new(
    _ context: OpaquePointer?, _ serviceID: UnsafePointer<CChar>?, _ strategy: nigh_strategy,
    _ options: OpaquePointer?, _ manager: UnsafeMutablePointer<OpaquePointer?>?
) -> nigh_status {
    status { () throws(NighError) in
        try Handles.create(manager) { () throws(NighError) in
            try ConnectionManager(
                serviceID: text(serviceID, "the service ID"),
                strategy: enumCase(strategy, \.number, "strategy"),
                options: Settings(options).connections,
                context: Handles.object(context, "the context") as Context)
        }
    }
}

@_cdecl("nigh_manager_free") @implementation
public func nigh_manager_free(_ manager: OpaquePointer?) {
    Handles.remove(
        manager, unless: { (manager: ConnectionManager) in manager.context.isInherited })?.close()
}

@_cdecl("nigh_manager_set_handler") @implementation
public func nigh_manager_set_handler(
    _ manager: OpaquePointer?, _ handler: nigh_event_fn?, _ user: UnsafeMutableRawPointer?,
    _ release: nigh_release_fn?
) -> nigh_status {
    withManager(manager) { manager throws(NighError) in
        let forwarder = Handler<ConnectionEvent> { [weak manager] event in
            // A C manager has no delegates, so this refuses every question and offer.
            guard let handler else { return manager?.tellDelegates(event) ?? () }
            EventLoan.lend(event) { handler($0, user) }
        } release: {
            release?(user)
        }
        try manager.setHandler(forwarder)
    }
}

@_cdecl("nigh_manager_start_advertising") @implementation
public func nigh_manager_start_advertising(
    _ manager: OpaquePointer?, _ info: UnsafeRawPointer?, _ length: Int
) -> nigh_status {
    withNode(manager) { node throws(NighError) in
        try node.startAdvertising(info: contextBytes(info, length))
    }
}

@_cdecl("nigh_manager_stop_advertising") @implementation
public func nigh_manager_stop_advertising(_ manager: OpaquePointer?) -> nigh_status {
    withNode(manager) { $0.stopAdvertising() }
}

@_cdecl("nigh_manager_start_discovery") @implementation
public func nigh_manager_start_discovery(_ manager: OpaquePointer?) -> nigh_status {
    withNode(manager) { node throws(NighError) in
        try node.startDiscovery()
    }
}

@_cdecl("nigh_manager_stop_discovery") @implementation
public func nigh_manager_stop_discovery(_ manager: OpaquePointer?) -> nigh_status {
    withNode(manager) { $0.stopDiscovery() }
}

@_cdecl("nigh_manager_request") @implementation
public func nigh_manager_request(
    _ manager: OpaquePointer?, _ peer: nigh_peer_id, _ info: UnsafeRawPointer?, _ length: Int,
    _ timeoutMilliseconds: UInt32
) -> nigh_status {
    withNode(manager) { node throws(NighError) in
        try node.request(
            PeerID(rawValue: peer), info: contextBytes(info, length),
            timeout: timeLimit(timeoutMilliseconds))
    }
}

@_cdecl("nigh_manager_request_address") @implementation
public func nigh_manager_request_address(
    _ manager: OpaquePointer?, _ address: UnsafePointer<CChar>?, _ info: UnsafeRawPointer?,
    _ length: Int, _ timeoutMilliseconds: UInt32, _ peer: UnsafeMutablePointer<nigh_peer_id>?
) -> nigh_status {
    withNode(manager) { node throws(NighError) in
        let requested = try node.request(
            address: text(address, "the address"), info: contextBytes(info, length),
            timeout: timeLimit(timeoutMilliseconds))
        peer?.pointee = requested.id.rawValue
    }
}

@_cdecl("nigh_manager_accept") @implementation
public func nigh_manager_accept(_ manager: OpaquePointer?, _ question: nigh_question_id)
    -> nigh_status
{
    withNode(manager) { node throws(NighError) in
        try node.answer(QuestionID(rawValue: question), accepting: true)
    }
}

@_cdecl("nigh_manager_reject") @implementation
public func nigh_manager_reject(_ manager: OpaquePointer?, _ question: nigh_question_id)
    -> nigh_status
{
    withNode(manager) { node throws(NighError) in
        try node.answer(QuestionID(rawValue: question), accepting: false)
    }
}

@_cdecl("nigh_manager_disconnect") @implementation
public func nigh_manager_disconnect(_ manager: OpaquePointer?, _ peer: nigh_peer_id) -> nigh_status
{
    withNode(manager) { node throws(NighError) in
        try node.disconnect(PeerID(rawValue: peer))
    }
}

@_cdecl("nigh_manager_disconnect_all") @implementation
public func nigh_manager_disconnect_all(_ manager: OpaquePointer?) -> nigh_status {
    withNode(manager) { $0.disconnectAll() }
}

@_cdecl("nigh_manager_connected_peers") @implementation
public func nigh_manager_connected_peers(
    _ manager: OpaquePointer?, _ peers: UnsafeMutablePointer<nigh_peer_id>?, _ capacity: Int,
    _ count: UnsafeMutablePointer<Int>?
) -> nigh_status {
    withNode(manager) { node throws(NighError) in
        let ids = node.connectedPeers.map(\.id.rawValue)
        try store(ids, in: peers, capacity: capacity, count: count)
    }
}

@_cdecl("nigh_manager_medium") @implementation
public func nigh_manager_medium(
    _ manager: OpaquePointer?, _ peer: nigh_peer_id, _ medium: UnsafeMutablePointer<nigh_medium>?
) -> nigh_status {
    withManager(manager) { manager throws(NighError) in
        let medium = try required(medium, "the pointer to the medium")
        medium.pointee = try manager.medium(of: PeerID(rawValue: peer)).number
    }
}
