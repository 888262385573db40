import NighCore
import NighGATT
import NighPeripheral

/// Hears of a peripheral manager's state and centrals. Only the first method is required.
public protocol PeripheralManagerDelegate: AnyObject {
    /// Add services and start advertising once the state is `poweredOn`.
    func peripheralManager(_ manager: PeripheralManager, didUpdate status: PeripheralStatus)

    /// Bluetooth is off or blocked, and `message` says how to turn it on. Only with the option.
    func peripheralManager(_ manager: PeripheralManager, showPowerAlert message: String)

    /// The first call, if anything was saved. The manager publishes it again by itself.
    func peripheralManager(_ manager: PeripheralManager, willRestore state: RestoredState)

    /// The result of `add`, or of publishing the service again after an outage.
    func peripheralManager(
        _ manager: PeripheralManager, didAdd service: GATTService, error: NighError?)

    /// The result of `startAdvertising`, or of resuming after an outage.
    func peripheralManager(
        _ manager: PeripheralManager,
        didStartAdvertising result: Result<AdvertisingReport, NighError>)

    /// Call one of the manager's `respond` methods, now or later. By default it is refused.
    func peripheralManager(_ manager: PeripheralManager, didReceiveRead request: ATTRequest)

    /// Call `respond`, now or later. By default it is refused. A long write comes in one piece.
    func peripheralManager(_ manager: PeripheralManager, didReceiveWrite request: ATTRequest)

    func peripheralManager(
        _ manager: PeripheralManager, central: Central,
        didSubscribeTo characteristic: GATTCharacteristic)

    /// Also when the central disconnects, or the service or the adapter goes. The updates that
    /// still waited for it are dropped.
    func peripheralManager(
        _ manager: PeripheralManager, central: Central,
        didUnsubscribeFrom characteristic: GATTCharacteristic)

    /// `updateValue` found a queue full, and that has room again.
    func peripheralManagerIsReady(toUpdateSubscribers manager: PeripheralManager)

    /// Keep the channel, or take its descriptor. Otherwise it closes.
    func peripheralManager(_ manager: PeripheralManager, didOpen channel: L2CAPChannel)

    /// Something failed that is no call's result, such as saving the state.
    func peripheralManager(_ manager: PeripheralManager, didFail error: NighError)
}

extension PeripheralManagerDelegate {
    public func peripheralManager(_ manager: PeripheralManager, showPowerAlert message: String) {}

    public func peripheralManager(_ manager: PeripheralManager, willRestore state: RestoredState) {}

    public func peripheralManager(
        _ manager: PeripheralManager, didAdd service: GATTService, error: NighError?
    ) {}

    public func peripheralManager(
        _ manager: PeripheralManager,
        didStartAdvertising result: Result<AdvertisingReport, NighError>
    ) {}

    public func peripheralManager(_ manager: PeripheralManager, didReceiveRead request: ATTRequest)
    {
        manager.refuse(request)
    }

    public func peripheralManager(_ manager: PeripheralManager, didReceiveWrite request: ATTRequest)
    {
        manager.refuse(request)
    }

    public func peripheralManager(
        _ manager: PeripheralManager, central: Central,
        didSubscribeTo characteristic: GATTCharacteristic
    ) {}

    public func peripheralManager(
        _ manager: PeripheralManager, central: Central,
        didUnsubscribeFrom characteristic: GATTCharacteristic
    ) {}

    public func peripheralManagerIsReady(toUpdateSubscribers manager: PeripheralManager) {}

    public func peripheralManager(_ manager: PeripheralManager, didOpen channel: L2CAPChannel) {}

    public func peripheralManager(_ manager: PeripheralManager, didFail error: NighError) {}
}

extension PeripheralManager {
    /// A request that nobody is there to hear is refused.
    package func tellDelegate(_ event: PeripheralEvent) {
        let delegate = delegate
        switch event {
        case .status(let status): delegate?.peripheralManager(self, didUpdate: status)
        case .powerAlert(let message): delegate?.peripheralManager(self, showPowerAlert: message)
        case .restored(let state): delegate?.peripheralManager(self, willRestore: state)
        case .serviceAdded(let service, let error):
            delegate?.peripheralManager(self, didAdd: service, error: error)
        case .advertisingStarted(let result):
            delegate?.peripheralManager(self, didStartAdvertising: result)
        case .read(let request):
            guard let delegate else { return refuse(request) }
            delegate.peripheralManager(self, didReceiveRead: request)
        case .write(let request):
            guard let delegate else { return refuse(request) }
            delegate.peripheralManager(self, didReceiveWrite: request)
        case .subscribed(let central, let characteristic):
            delegate?.peripheralManager(self, central: central, didSubscribeTo: characteristic)
        case .unsubscribed(let central, let characteristic):
            delegate?.peripheralManager(self, central: central, didUnsubscribeFrom: characteristic)
        case .ready: delegate?.peripheralManagerIsReady(toUpdateSubscribers: self)
        case .channelOpened(let channel): delegate?.peripheralManager(self, didOpen: channel)
        case .failed(let error): delegate?.peripheralManager(self, didFail: error)
        }
    }

    fileprivate func refuse(_ request: ATTRequest) {
        try? respond(to: request.id, withResult: .requestNotSupported)
    }
}
