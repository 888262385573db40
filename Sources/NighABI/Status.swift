import CLinux
import CNigh
import Nigh

extension NighError.Code {
    var status: nigh_status { nigh_status(entry.status) }

    var entry: (status: Int, summary: StaticString) {
        switch self {
        case .invalidArgument: (NIGH_ERR_INVALID_ARGUMENT, "an argument is not valid")
        case .invalidState: (NIGH_ERR_INVALID_STATE, "the call is out of order")
        case .unknownID: (NIGH_ERR_UNKNOWN_ID, "what the id stood for is gone")
        case .busy: (NIGH_ERR_BUSY, "events are already being dispatched")
        case .full: (NIGH_ERR_FULL, "a queue is full")
        case .tooLarge: (NIGH_ERR_TOO_LARGE, "a value is past its size limit")
        case .notConnected: (NIGH_ERR_NOT_CONNECTED, "the peer is not connected")
        case .strategy: (NIGH_ERR_STRATEGY, "the strategy allows no further connection")
        case .unavailable: (NIGH_ERR_UNAVAILABLE, "a medium cannot be used")
        case .addressInUse: (NIGH_ERR_ADDRESS_IN_USE, "another program holds the port")
        case .io: (NIGH_ERR_IO, "a local file or descriptor failed")
        case .noSpace: (NIGH_ERR_NO_SPACE, "the disk is too full")
        case .canceled: (NIGH_ERR_CANCELED, "the payload was canceled or refused")
        case .peerFailed: (NIGH_ERR_PEER_FAILED, "the peer could not read or store the payload")
        case .protocolViolation: (NIGH_ERR_PROTOCOL, "the peer broke the protocol")
        case .timedOut: (NIGH_ERR_TIMED_OUT, "a deadline passed")
        case .forked: (NIGH_ERR_FORKED, "the context belongs to the parent process")
        case .exhausted: (NIGH_ERR_EXHAUSTED, "descriptors, threads or connection slots ran out")
        case .unsupported: (NIGH_ERR_UNSUPPORTED, "this version or adapter rules it out")
        case .permissionDenied: (NIGH_ERR_PERMISSION_DENIED, "a privilege is missing")
        }
    }
}

/// Runs the body of an export, and keeps a failure's message for nigh_last_error().
func status(_ body: () throws(NighError) -> Void) -> nigh_status {
    do {
        try body()
        return nigh_status(NIGH_OK)
    } catch {
        let buffer = UnsafeMutableRawBufferPointer(
            start: clinux_error_text(), count: Int(CLINUX_ERROR_TEXT_CAPACITY))
        store(error.message, in: buffer)
        return error.code.status
    }
}

/// Writes a C string, cut between two characters if it does not fit.
func store(_ string: String, in buffer: UnsafeMutableRawBufferPointer) {
    let text = Array(string.utf8) + [0]
    var end = min(text.count, buffer.count) - 1
    while end > 0, UTF8.isContinuation(text[end]) { end -= 1 }
    buffer.copyBytes(from: text[..<end])
    buffer[end] = 0
}
