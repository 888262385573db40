// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

/// A caller's recipients, not yet checked.
private enum Audience {
    case everyone
    case listed(UnsafePointer<nigh_peer_id>?, Int)

    func read() throws(NighError) -> Recipients<PeerID> {
        guard case .listed(let peers, let count) = self else { return .everyone }
        return .only(try recipients(peers, count))
    }
}

private typealias Text = UnsafePointer<CChar>?
private typealias PayloadSlot = UnsafeMutablePointer<nigh_payload_id>?

private func sendMessage(
    _ handle: OpaquePointer?, _ audience: Audience, _ data: UnsafeRawPointer?, _ length: Int,
    _ mode: nigh_send_mode
) -> nigh_status {
    withSession(handle) { session throws(NighError) in
        let start = data?.assumingMemoryBound(to: UInt8.self)
        let message = try elements(
            start, count: length, atMost: Session.messageLimit, "the message")
        try session.send(
            copying: UnsafeRawBufferPointer(message), to: audience.read(),
            mode: enumCase(mode, \.number, "send mode"))
    }
}

private func send(
    _ handle: OpaquePointer?, _ audience: Audience, _ payload: PayloadSlot,
    _ body: (Session, Recipients<PeerID>) throws(NighError) -> PayloadID
) -> nigh_status {
    withSession(handle) { session throws(NighError) in
        let id = try body(session, audience.read())
        payload?.pointee = id.rawValue
    }
}

private func sendResource(
    _ handle: OpaquePointer?, _ audience: Audience, path: Text, _ name: Text, _ payload: PayloadSlot
) -> nigh_status {
    send(handle, audience, payload) { session, peers throws(NighError) in
        try session.sendResource(
            at: filePath(path, "the path"), name: optionalText(name, "the name"), to: peers)
    }
}

private func sendResource(
    _ handle: OpaquePointer?, _ audience: Audience, fd: Int32, _ name: Text, _ payload: PayloadSlot
) -> nigh_status {
    send(handle, audience, payload) { session, peers throws(NighError) in
        try session.sendResource(from: fd, withName: text(name, "the name"), to: peers)
    }
}

private func sendStream(
    _ handle: OpaquePointer?, _ audience: Audience, _ fd: Int32, _ name: Text,
    _ payload: PayloadSlot
) -> nigh_status {
    send(handle, audience, payload) { session, peers throws(NighError) in
        try session.sendStream(from: fd, withName: text(name, "the name"), to: peers)
    }
}

private func startStream(
    _ handle: OpaquePointer?, _ audience: Audience, _ name: Text,
    _ fd: UnsafeMutablePointer<Int32>?, _ payload: PayloadSlot
) -> nigh_status {
    send(handle, audience, payload) { session, peers throws(NighError) in
        let fd = try required(fd, "the pointer to the descriptor")
        let stream = try session.startStream(withName: text(name, "the name"), to: peers)
        fd.pointee = stream.descriptor
        return stream.id
    }
}

@_cdecl("nigh_session_send") @implementation
public func nigh_session_send(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ data: UnsafeRawPointer?, _ length: Int, _ mode: nigh_send_mode
) -> nigh_status {
    sendMessage(session, .listed(peers, peerCount), data, length, mode)
}

@_cdecl("nigh_session_send_to_all") @implementation
public func nigh_session_send_to_all(
    _ session: OpaquePointer?, _ data: UnsafeRawPointer?, _ length: Int, _ mode: nigh_send_mode
) -> nigh_status {
    sendMessage(session, .everyone, data, length, mode)
}

@_cdecl("nigh_session_send_resource") @implementation
public func nigh_session_send_resource(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ path: UnsafePointer<CChar>?, _ name: UnsafePointer<CChar>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    sendResource(session, .listed(peers, peerCount), path: path, name, payload)
}

@_cdecl("nigh_session_send_resource_to_all") @implementation
public func nigh_session_send_resource_to_all(
    _ session: OpaquePointer?, _ path: UnsafePointer<CChar>?, _ name: UnsafePointer<CChar>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    sendResource(session, .everyone, path: path, name, payload)
}

@_cdecl("nigh_session_send_resource_fd") @implementation
public func nigh_session_send_resource_fd(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int, _ fd: Int32,
    _ name: UnsafePointer<CChar>?, _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    sendResource(session, .listed(peers, peerCount), fd: fd, name, payload)
}

@_cdecl("nigh_session_send_resource_fd_to_all") @implementation
public func nigh_session_send_resource_fd_to_all(
    _ session: OpaquePointer?, _ fd: Int32, _ name: UnsafePointer<CChar>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    sendResource(session, .everyone, fd: fd, name, payload)
}

@_cdecl("nigh_session_send_stream") @implementation
public func nigh_session_send_stream(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int, _ fd: Int32,
    _ name: UnsafePointer<CChar>?, _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    sendStream(session, .listed(peers, peerCount), fd, name, payload)
}

@_cdecl("nigh_session_send_stream_to_all") @implementation
public func nigh_session_send_stream_to_all(
    _ session: OpaquePointer?, _ fd: Int32, _ name: UnsafePointer<CChar>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    sendStream(session, .everyone, fd, name, payload)
}

@_cdecl("nigh_session_start_stream") @implementation
public func nigh_session_start_stream(
    _ session: OpaquePointer?, _ peers: UnsafePointer<nigh_peer_id>?, _ peerCount: Int,
    _ name: UnsafePointer<CChar>?, _ fd: UnsafeMutablePointer<Int32>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    startStream(session, .listed(peers, peerCount), name, fd, payload)
}

@_cdecl("nigh_session_start_stream_to_all") @implementation
public func nigh_session_start_stream_to_all(
    _ session: OpaquePointer?, _ name: UnsafePointer<CChar>?, _ fd: UnsafeMutablePointer<Int32>?,
    _ payload: UnsafeMutablePointer<nigh_payload_id>?
) -> nigh_status {
    startStream(session, .everyone, name, fd, payload)
}
