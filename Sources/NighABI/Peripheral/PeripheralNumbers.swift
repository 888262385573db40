import CNigh
import Nigh
import NighGATT

// The header's number for each case. Properties, permissions and ATT errors are their raw values.

extension PeripheralState {
    var number: nigh_peripheral_state {
        switch self {
        case .unknown: nigh_peripheral_state(NIGH_PERIPHERAL_STATE_UNKNOWN)
        case .resetting: nigh_peripheral_state(NIGH_PERIPHERAL_STATE_RESETTING)
        case .unsupported: nigh_peripheral_state(NIGH_PERIPHERAL_STATE_UNSUPPORTED)
        case .unauthorized: nigh_peripheral_state(NIGH_PERIPHERAL_STATE_UNAUTHORIZED)
        case .poweredOff: nigh_peripheral_state(NIGH_PERIPHERAL_STATE_POWERED_OFF)
        case .poweredOn: nigh_peripheral_state(NIGH_PERIPHERAL_STATE_POWERED_ON)
        }
    }
}

extension PeripheralAuthorization {
    var number: nigh_authorization {
        switch self {
        case .notDetermined: nigh_authorization(NIGH_AUTHORIZATION_NOT_DETERMINED)
        case .restricted: nigh_authorization(NIGH_AUTHORIZATION_RESTRICTED)
        case .denied: nigh_authorization(NIGH_AUTHORIZATION_DENIED)
        case .authorized: nigh_authorization(NIGH_AUTHORIZATION_AUTHORIZED)
        }
    }
}

extension ConnectionLatency {
    var number: nigh_latency {
        switch self {
        case .low: nigh_latency(NIGH_LATENCY_LOW)
        case .medium: nigh_latency(NIGH_LATENCY_MEDIUM)
        case .high: nigh_latency(NIGH_LATENCY_HIGH)
        }
    }
}

extension AdvertisingReport.Field {
    var number: nigh_advertisement_field {
        switch self {
        case .localName: nigh_advertisement_field(NIGH_ADVERTISEMENT_FIELD_LOCAL_NAME)
        case .serviceUUID: nigh_advertisement_field(NIGH_ADVERTISEMENT_FIELD_SERVICE_UUID)
        case .serviceData: nigh_advertisement_field(NIGH_ADVERTISEMENT_FIELD_SERVICE_DATA)
        case .manufacturerData: nigh_advertisement_field(NIGH_ADVERTISEMENT_FIELD_MANUFACTURER_DATA)
        case .interval: nigh_advertisement_field(NIGH_ADVERTISEMENT_FIELD_INTERVAL)
        case .transmitPower: nigh_advertisement_field(NIGH_ADVERTISEMENT_FIELD_TRANSMIT_POWER)
        }
    }
}

extension AdvertisingReport.Change {
    var number: nigh_advertisement_change {
        switch self {
        case .moved: nigh_advertisement_change(NIGH_ADVERTISEMENT_CHANGE_MOVED)
        case .shortened: nigh_advertisement_change(NIGH_ADVERTISEMENT_CHANGE_SHORTENED)
        case .leftOut: nigh_advertisement_change(NIGH_ADVERTISEMENT_CHANGE_LEFT_OUT)
        }
    }
}

extension AttributePermissions {
    /// In C, 0 is the default, so the empty set has a number of its own.
    var number: nigh_attribute_permissions {
        isEmpty ? nigh_attribute_permissions(NIGH_PERMISSION_NONE) : rawValue
    }

    init?(number: nigh_attribute_permissions) {
        guard number != 0 else { return nil }
        self.init(rawValue: number == NIGH_PERMISSION_NONE ? 0 : number)
    }
}
