import CNigh
import Nigh

// The header's number for each case.

extension Strategy {
    var number: nigh_strategy {
        switch self {
        case .star: nigh_strategy(NIGH_STRATEGY_STAR)
        case .cluster: nigh_strategy(NIGH_STRATEGY_CLUSTER)
        case .pointToPoint: nigh_strategy(NIGH_STRATEGY_POINT_TO_POINT)
        }
    }
}

extension Medium {
    var number: nigh_medium {
        switch self {
        case .lan: nigh_medium(NIGH_MEDIUM_LAN)
        case .ble: nigh_medium(NIGH_MEDIUM_BLE)
        case .bleGATT: nigh_medium(NIGH_MEDIUM_BLE_GATT)
        case .classic: nigh_medium(NIGH_MEDIUM_CLASSIC)
        }
    }
}

extension Cipher {
    var number: nigh_cipher {
        switch self {
        case .aes256CBCHMAC: nigh_cipher(NIGH_CIPHER_AES_256_CBC_HMAC)
        case .aes256GCM: nigh_cipher(NIGH_CIPHER_AES_256_GCM)
        }
    }
}

extension PayloadKind {
    var number: nigh_payload_kind {
        switch self {
        case .bytes: nigh_payload_kind(NIGH_PAYLOAD_BYTES)
        case .file: nigh_payload_kind(NIGH_PAYLOAD_FILE)
        case .stream: nigh_payload_kind(NIGH_PAYLOAD_STREAM)
        }
    }
}

extension Disconnection.Reason {
    var number: nigh_reason {
        switch self {
        case .closed: nigh_reason(NIGH_REASON_CLOSED)
        case .left: nigh_reason(NIGH_REASON_LEFT)
        case .declined: nigh_reason(NIGH_REASON_DECLINED)
        case .rejected: nigh_reason(NIGH_REASON_REJECTED)
        case .lost: nigh_reason(NIGH_REASON_LOST)
        case .timedOut: nigh_reason(NIGH_REASON_TIMED_OUT)
        case .protocolError: nigh_reason(NIGH_REASON_PROTOCOL_ERROR)
        case .unreachable: nigh_reason(NIGH_REASON_UNREACHABLE)
        case .refused: nigh_reason(NIGH_REASON_REFUSED)
        }
    }
}

extension LogLevel {
    var number: nigh_log_level {
        switch self {
        case .error: nigh_log_level(NIGH_LOG_ERROR)
        case .warning: nigh_log_level(NIGH_LOG_WARNING)
        case .info: nigh_log_level(NIGH_LOG_INFO)
        case .debug: nigh_log_level(NIGH_LOG_DEBUG)
        }
    }
}
