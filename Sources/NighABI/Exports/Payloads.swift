// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh
import NighProtocol

private func send(
    _ handle: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?,
    _ body: (ConnectionManager, [PeerID]) throws(NighError) -> PayloadID
) -> nigh_status {
    withManager(handle) { manager throws(NighError) in
        let id = try body(manager, recipients(peers, peerCount))
        payload?.pointee = id.rawValue
    }
}

@_cdecl("nigh_manager_send_bytes") @implementation
public func nigh_manager_send_bytes(
    _ manager: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ data: UnsafeRawPointer?, _ length: Int, _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(manager, peers, peerCount, payload) { manager, peers throws(NighError) in
        try Node.check(messageLength: UInt(bitPattern: length))
        let start = data?.assumingMemoryBound(to: UInt8.self)
        let message = try elements(start, count: length, atMost: .max, "data")
        return try manager.send(owning: Bytes(copying: UnsafeRawBufferPointer(message)), to: peers)
    }
}

@_cdecl("nigh_manager_send_stream") @implementation
public func nigh_manager_send_stream(
    _ manager: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int, _ fd: Int32,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(manager, peers, peerCount, payload) { manager, peers throws(NighError) in
        try manager.sendStream(from: fd, to: peers)
    }
}

@_cdecl("nigh_manager_send_file") @implementation
public func nigh_manager_send_file(
    _ manager: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ path: UnsafePointer<CChar>?, _ name: UnsafePointer<CChar>?, _ folder: UnsafePointer<CChar>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(manager, peers, peerCount, payload) { manager, peers throws(NighError) in
        try manager.sendFile(
            at: filePath(path, "the path"), name: optionalText(name, "the name"),
            folder: optionalText(folder, "the folder") ?? "", to: peers)
    }
}

@_cdecl("nigh_manager_send_file_fd") @implementation
public func nigh_manager_send_file_fd(
    _ manager: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int, _ fd: Int32,
    _ name: UnsafePointer<CChar>?, _ folder: UnsafePointer<CChar>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(manager, peers, peerCount, payload) { manager, peers throws(NighError) in
        try manager.sendFile(
            from: fd, withName: text(name, "the name"),
            inFolder: optionalText(folder, "the folder") ?? "", to: peers)
    }
}

@_cdecl("nigh_manager_receive_into_directory") @implementation
public func nigh_manager_receive_into_directory(
    _ manager: OpaquePointer?, _ payload: nigh_payload_id, _ directory: UnsafePointer<CChar>?,
    _ name: UnsafePointer<CChar>?
) -> nigh_status {
    withManager(manager) { manager throws(NighError) in
        try manager.receive(
            PayloadID(rawValue: payload), into: filePath(directory, "the directory"),
            name: optionalText(name, "the name"))
    }
}

@_cdecl("nigh_manager_receive_into_fd") @implementation
public func nigh_manager_receive_into_fd(
    _ manager: OpaquePointer?, _ payload: nigh_payload_id, _ fd: Int32
) -> nigh_status {
    withManager(manager) { manager throws(NighError) in
        try manager.receive(PayloadID(rawValue: payload), intoDescriptor: fd)
    }
}

@_cdecl("nigh_manager_cancel") @implementation
public func nigh_manager_cancel(
    _ manager: OpaquePointer?, _ payload: nigh_payload_id, _ peer: nigh_peer_id
) -> nigh_status {
    withManager(manager) { manager throws(NighError) in
        try manager.cancel(
            PayloadID(rawValue: payload), for: peer == 0 ? nil : PeerID(rawValue: peer))
    }
}
