import CNigh
import Nigh

// The header's number for each case.

extension ShareDeviceType {
    var number: nigh_device_type {
        switch self {
        case .unknown: nigh_device_type(NIGH_DEVICE_UNKNOWN)
        case .phone: nigh_device_type(NIGH_DEVICE_PHONE)
        case .tablet: nigh_device_type(NIGH_DEVICE_TABLET)
        case .laptop: nigh_device_type(NIGH_DEVICE_LAPTOP)
        case .car: nigh_device_type(NIGH_DEVICE_CAR)
        case .foldable: nigh_device_type(NIGH_DEVICE_FOLDABLE)
        case .xr: nigh_device_type(NIGH_DEVICE_XR)
        }
    }
}

extension ShareKind {
    var number: nigh_item_kind {
        switch self {
        case .file: nigh_item_kind(NIGH_ITEM_FILE)
        case .text: nigh_item_kind(NIGH_ITEM_TEXT)
        case .url: nigh_item_kind(NIGH_ITEM_URL)
        case .address: nigh_item_kind(NIGH_ITEM_ADDRESS)
        case .phone: nigh_item_kind(NIGH_ITEM_PHONE)
        }
    }
}

extension DeclineReason {
    var number: nigh_refusal {
        switch self {
        case .declined: nigh_refusal(NIGH_REFUSAL_DECLINED)
        case .noSpace: nigh_refusal(NIGH_REFUSAL_NO_SPACE)
        case .unsupported: nigh_refusal(NIGH_REFUSAL_UNSUPPORTED)
        }
    }
}

extension ShareResult.Outcome {
    var number: nigh_share_outcome {
        switch self {
        case .done: nigh_share_outcome(NIGH_OUTCOME_DONE)
        case .partlyDone: nigh_share_outcome(NIGH_OUTCOME_PARTLY_DONE)
        case .declined: nigh_share_outcome(NIGH_OUTCOME_DECLINED)
        case .rejected: nigh_share_outcome(NIGH_OUTCOME_REJECTED)
        case .noSpace: nigh_share_outcome(NIGH_OUTCOME_NO_SPACE)
        case .unsupported: nigh_share_outcome(NIGH_OUTCOME_UNSUPPORTED)
        case .canceled: nigh_share_outcome(NIGH_OUTCOME_CANCELED)
        case .canceledByPeer: nigh_share_outcome(NIGH_OUTCOME_CANCELED_BY_PEER)
        case .timedOut: nigh_share_outcome(NIGH_OUTCOME_TIMED_OUT)
        case .lost: nigh_share_outcome(NIGH_OUTCOME_LOST)
        case .unreachable: nigh_share_outcome(NIGH_OUTCOME_UNREACHABLE)
        case .protocolError: nigh_share_outcome(NIGH_OUTCOME_PROTOCOL_ERROR)
        case .failed: nigh_share_outcome(NIGH_OUTCOME_FAILED)
        }
    }
}
