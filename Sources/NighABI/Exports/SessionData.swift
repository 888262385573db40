// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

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
