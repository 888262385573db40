// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

/// Nil stands for all that are connected.
private func audience(_ peers: UnsafePointer<nigh_peer_id>?, _ count: Int) throws(NighError)
    -> [PeerID]?
{
    peers == nil && count == 0 ? nil : try recipients(peers, count)
}

private func send(
    _ handle: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?,
    _ body: (Session, [PeerID]?) throws(NighError) -> PayloadID
) -> nigh_status {
    withSession(handle) { session throws(NighError) in
        let id = try body(session, audience(peers, peerCount))
        payload?.pointee = id.rawValue
    }
}

@_cdecl("nigh_session_send") @implementation
public func nigh_session_send(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ data: UnsafeRawPointer?, _ length: Int, _ mode: nigh_send_mode
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        let start = data?.assumingMemoryBound(to: UInt8.self)
        let message = try elements(
            start, count: length, atMost: Session.messageLimit, "the message")
        try session.send(
            copying: UnsafeRawBufferPointer(message), to: audience(peers, peerCount),
            mode: enumCase(mode, \.number, "send mode"))
    }
}

@_cdecl("nigh_session_send_resource") @implementation
public func nigh_session_send_resource(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ path: UnsafePointer<CChar>?, _ name: UnsafePointer<CChar>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(session, peers, peerCount, payload) { session, peers throws(NighError) in
        try session.sendResource(
            at: filePath(path, "the path"), name: optionalText(name, "the name"), to: peers)
    }
}

@_cdecl("nigh_session_send_resource_fd") @implementation
public func nigh_session_send_resource_fd(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int, _ fd: Int32,
    _ name: UnsafePointer<CChar>?, _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(session, peers, peerCount, payload) { session, peers throws(NighError) in
        try session.sendResource(from: fd, withName: text(name, "the name"), to: peers)
    }
}

@_cdecl("nigh_session_send_stream") @implementation
public func nigh_session_send_stream(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int, _ fd: Int32,
    _ name: UnsafePointer<CChar>?, _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(session, peers, peerCount, payload) { session, peers throws(NighError) in
        try session.sendStream(from: fd, withName: text(name, "the name"), to: peers)
    }
}

@_cdecl("nigh_session_start_stream") @implementation
public func nigh_session_start_stream(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ name: UnsafePointer<CChar>?, _ fd: UnsafeMutablePointer<Int32>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    send(session, peers, peerCount, payload) { session, peers throws(NighError) in
        let fd = try required(fd, "the pointer to the descriptor")
        let stream = try session.startStream(withName: text(name, "the name"), to: peers)
        fd.pointee = stream.descriptor
        return stream.id
    }
}

@_cdecl("nigh_session_receive_into_directory") @implementation
public func nigh_session_receive_into_directory(
    _ session: OpaquePointer?, _ payload: nigh_payload_id, _ directory: UnsafePointer<CChar>?,
    _ name: UnsafePointer<CChar>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.receive(
            PayloadID(rawValue: payload), into: filePath(directory, "the directory"),
            name: optionalText(name, "the name"))
    }
}

@_cdecl("nigh_session_receive_into_fd") @implementation
public func nigh_session_receive_into_fd(
    _ session: OpaquePointer?, _ payload: nigh_payload_id, _ fd: Int32
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.receive(PayloadID(rawValue: payload), intoDescriptor: fd)
    }
}

@_cdecl("nigh_session_open_stream") @implementation
public func nigh_session_open_stream(
    _ session: OpaquePointer?, _ payload: nigh_payload_id, _ fd: UnsafeMutablePointer<Int32>?
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        let fd = try required(fd, "the pointer to the descriptor")
        fd.pointee = try session.openStream(PayloadID(rawValue: payload))
    }
}

@_cdecl("nigh_session_cancel") @implementation
public func nigh_session_cancel(
    _ session: OpaquePointer?, _ payload: nigh_payload_id, _ peer: nigh_peer_id
) -> nigh_status {
    withSession(session) { session throws(NighError) in
        try session.cancel(
            PayloadID(rawValue: payload), for: peer == 0 ? nil : PeerID(rawValue: peer))
    }
}
