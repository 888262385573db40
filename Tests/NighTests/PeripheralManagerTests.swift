import Nigh
import Testing

/// The example of docs/peripheral.md, which this keeps compiling.
private final class Battery: PeripheralManagerDelegate {
    let level = GATTCharacteristic(0x2A19, properties: [.read, .notify])
    lazy var service = GATTService(0x180F, characteristics: [level])
    var statuses: [PeripheralStatus] = []

    func peripheralManager(_ manager: PeripheralManager, didUpdate status: PeripheralStatus) {
        statuses.append(status)
        guard status.state == .poweredOn else { return }
        try? manager.add(service)
        try? manager.startAdvertising(AdvertisementData(localName: "pump", serviceUUIDs: [0x180F]))
    }

    func peripheralManager(_ manager: PeripheralManager, didReceiveRead request: ATTRequest) {
        try? manager.respond(to: request.id, withWholeValue: [87])
    }
}

@Suite struct PeripheralManagerTests {
    /// No machine has this adapter, so these tests touch no radio.
    private let options = PeripheralOptions(adapter: "hci65000")

    private func code(_ body: () throws -> some Any) -> NighError.Code? {
        #expect(throws: NighError.self) { _ = try body() }?.code
    }

    @Test func theFirstStatusWaitsForADelegateThatIsSetLate() throws {
        let context = try Context(delivery: .manual)
        let manager = try PeripheralManager(options: options, context: context)
        for _ in 0..<3000 where manager.state == .unknown {
            try context.dispatch(timeout: .milliseconds(10))
        }
        try context.dispatch(timeout: .zero)
        let battery = Battery()
        manager.delegate = battery
        try context.dispatch(timeout: .seconds(30))
        #expect(battery.statuses == [manager.status])
        #expect(manager.state != .poweredOn && !manager.status.reason.isEmpty)
    }

    @Test func badInputIsNamedBeforeTheStateIs() throws {
        let manager = try PeripheralManager(options: options)
        let battery = Battery()
        #expect(code { try manager.add(GATTService(0x1801)) } == .invalidArgument)
        #expect(code { try manager.add(battery.service) } == .invalidState)
        #expect(code { try manager.startAdvertising(.init(transmitPower: 99)) } == .invalidArgument)
        #expect(code { try manager.startAdvertising(.init()) } == .invalidState)
        #expect(code { try manager.publishL2CAPChannel() } == .invalidState)
        #expect(code { try manager.remove(battery.service) } == .unknownID)
        #expect(code { try manager.updateValue([], for: battery.level) } == .unknownID)
        #expect(code { try manager.respond(to: RequestID(rawValue: .max)) } == .unknownID)
        #expect(
            code { try manager.setDesiredConnectionLatency(.low, for: CentralID(rawValue: 1)) }
                == .notConnected)
    }

    @Test(arguments: [
        PeripheralOptions(adapter: "wlan0"), PeripheralOptions(restoreIdentifier: "pump"),
        PeripheralOptions(restoreIdentifier: "", stateDirectory: "state"),
    ])
    func aBadOptionIsRefused(options: PeripheralOptions) {
        #expect(code { try PeripheralManager(options: options) } == .invalidArgument)
    }

    @Test func itEndsWithItsContext() throws {
        let manager = try PeripheralManager(options: options)
        manager.context.close()
        #expect(code { try manager.stopAdvertising() } == .invalidState)
        #expect(manager.state == .unknown)
    }
}
