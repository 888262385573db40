import NighBlueZ
import NighGATT

extension PeripheralStatus {
    init(_ status: AdapterStatus) {
        self.init()
        state =
            switch status.state {
            case .unknown: .unknown
            case .resetting: .resetting
            case .unsupported: .unsupported
            case .unauthorized: .unauthorized
            case .poweredOff: .poweredOff
            case .poweredOn: .poweredOn
            }
        if state == .unauthorized {
            authorization = .denied
        } else if status.cause == .hardBlocked {
            authorization = .restricted
        } else if status.hasAnswered {
            authorization = .authorized
        }
        reason = state == .poweredOn ? "" : status.reason
        adapter = status.adapter?.name
        address = status.adapter?.address.description
        canUpdateChosenCentrals = status.adapter?.features.notifiesOneCentral ?? false
    }
}
