import NighCore
import NighGATT

/// What a peripheral tells its owner.
package enum PeripheralEvent {
    case status(PeripheralStatus)
    case powerAlert(String)
    case restored(RestoredState)
    /// One for each `add`, and one whenever the service is published again unasked.
    case serviceAdded(GATTService, NighError?)
    /// One for each `start`, and one whenever advertising resumes unasked.
    case advertisingStarted(Result<AdvertisingReport, NighError>)
    case read(ATTRequest)
    case write(ATTRequest)
    case subscribed(Central, GATTCharacteristic)
    case unsubscribed(Central, GATTCharacteristic)
    case ready
    case channelOpened(L2CAPChannel)
    /// A failure that is no call's result.
    case failed(NighError)
}

/// Passes events on once the call that caused them has unwound, and none after `close`.
final class EventOutlet {
    private let scheduler: Scheduler
    private var handler: ((PeripheralEvent) -> Void)?

    init(scheduler: Scheduler, handler: @escaping (PeripheralEvent) -> Void) {
        self.scheduler = scheduler
        self.handler = handler
    }

    func post(_ event: PeripheralEvent) { scheduler.soon { self.handler?(event) } }

    func close() { handler = nil }
}
