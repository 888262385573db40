import NighCore
import NighGATT
import Testing

@Suite struct BluetoothUUIDTests {
    @Test(arguments: [
        "180D", "180d", "0x180D", "0X180d", " 180D\r\n", "0000180D",
        "0000180d-0000-1000-8000-00805f9b34fb", "{0000180D-0000-1000-8000-00805F9B34FB}",
        "0x0000180D00001000800000805F9B34FB",
    ])
    func everySpellingIsTheSameUUID(text: String) throws {
        #expect(try BluetoothUUID(string: text) == 0x180d)
    }

    @Test(arguments: ["", "0x", "{", "18D", "180D0", "180G", "18 0D", "１８０Ｄ", "180D\0", "+180"])
    func aBadSpellingNamesItsField(text: String) {
        let error = failure { try BluetoothUUID(string: text, field: "service.uuid") }
        #expect(error?.code == .invalidArgument && error?.message.hasPrefix("service.uuid") == true)
    }

    @Test func eachSizeHasItsShortestForm() {
        #expect("\(BluetoothUUID(0x2a37)) \(BluetoothUUID(0x1_2a37))" == "2A37 00012A37")
        #expect(longUUID.description == "01020304-0506-0708-090A-0B0C0D0E0F10")
        #expect(BluetoothUUID(0x2a37).longForm == "00002a37-0000-1000-8000-00805f9b34fb")
    }
}

@Suite struct ServiceTests {
    private static func readable(_ descriptors: GATTDescriptor...) -> GATTCharacteristic {
        GATTCharacteristic(0x2a38, properties: .read, descriptors: descriptors)
    }

    private static let faults: [(GATTCharacteristic, String)] = [
        (GATTCharacteristic(0x2803, properties: .read), "uuid"),
        (GATTCharacteristic(1, properties: []), "properties"),
        (GATTCharacteristic(1, properties: .init(rawValue: 0x800)), "properties"),
        (GATTCharacteristic(1, properties: .read, permissions: .init(rawValue: 16)), "permissions"),
        (GATTCharacteristic(1, properties: [.read, .write], value: []), "value"),
        (GATTCharacteristic(1, properties: [.read, .notify], value: []), "value"),
        (GATTCharacteristic(1, properties: .read, value: .init(repeating: 0, count: 513)), "value"),
        (readable(GATTDescriptor(0x2902)), "descriptors[0].uuid"),
        (
            readable(GATTDescriptor(1), GATTDescriptor(1, permissions: [])),
            "descriptors[1].permissions"
        ),
        (readable(GATTDescriptor(1, value: [], permissions: .writeable)), "descriptors[0].value"),
    ]

    @Test(arguments: faults)
    func aFaultNamesItsField(characteristic: GATTCharacteristic, field: String) {
        let service = GATTService(0x180d, characteristics: [Self.readable(), characteristic])
        let message = failure { try service.validate() }?.message
        #expect(message?.hasPrefix("service 180D: characteristics[1].\(field) ") == true)
    }

    @Test func anObjectHasOnlyOnePlace() throws {
        let descriptor = GATTDescriptor(0x2901)
        let characteristic = Self.readable(descriptor)
        var table = ServiceTable()
        let twice = GATTService(1, characteristics: [characteristic, characteristic])
        #expect(failure { try table.add(twice) }?.code == .invalidArgument)
        let first = GATTService(1, characteristics: [characteristic])
        try table.add(first)
        let second = GATTService(2, characteristics: [Self.readable(descriptor)])
        #expect(failure { try table.add(second) }?.code == .invalidArgument)
        try table.remove(first)
        try table.add(second)
        #expect(failure { try table.characteristic(characteristic.id) }?.code == .unknownID)
    }

    @Test func anIncludedServiceComesFirstAndGoesLast() throws {
        let inner = GATTService(1, isPrimary: false)
        let outer = GATTService(2, includedServices: [inner])
        var table = ServiceTable()
        #expect(failure { try table.add(outer) }?.message.contains("includedServices[0]") == true)
        for service in [inner, outer, inner] { try table.add(service) }
        #expect(failure { try table.remove(inner) }?.code == .invalidState)
        #expect(table.services == [inner, outer])
    }

    @Test func theLimitsAreExact() throws {
        var table = ServiceTable()
        func large(_ count: Int) -> GATTService {
            GATTService(1, characteristics: (0..<count).map { _ in Self.readable() })
        }
        #expect(failure { try table.add(large(1025)) }?.code == .tooLarge)
        try table.add(large(1024))
        for _ in 1..<64 { try table.add(GATTService(1)) }
        #expect(failure { try table.add(GATTService(1)) }?.code == .exhausted)
    }
}
