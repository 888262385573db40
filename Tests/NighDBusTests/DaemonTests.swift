import NighBlueZ
import NighCore
import NighDBus
import Testing

/// As much of bluetoothd as adapters and scans need.
private final class FakeDaemon {
    let world: PrivateBus
    let bus: Bus
    var calls: [String] = []
    private var exports: [Int: Registration] = [:]

    init(_ world: PrivateBus, adapters: [Int: Int] = [:]) throws {
        self.world = world
        bus = world.client()
        try world.name(of: bus)
        for (index, number) in adapters { plug(index, number: number) }
        world.loop.sync {
            _ = bus.export("/", [], managesObjects: true)
            bus.callDaemon("RequestName", [.string("org.bluez"), .uint32(0)], completion: nil)
        }
    }

    func plug(_ index: Int, number: Int) {
        let properties: BusProperties = [
            "Address": .string("00:AA:00:00:00:0\(number)"), "Powered": .bool(true),
        ]
        let methods = [
            ("SetDiscoveryFilter", "a{sv}"), ("StartDiscovery", ""), ("StopDiscovery", ""),
        ]
        .map { name, signature in
            BusMethod(name, takes: signature) { [unowned self] in
                calls.append($0.arguments.first?.properties?["Transport"]?.string ?? name)
                $0.reply()
            }
        }
        let path = "/org/bluez/hci\(index)"
        world.loop.sync {
            exports[index] = bus.export(
                path,
                [BusInterface(BlueZInterface.adapter, properties: { properties }, methods: methods)]
            )
            let entry = (BusValue.string(BlueZInterface.adapter), BusValue.properties(properties))
            announce("InterfacesAdded", path, .dictionary(key: "s", value: "a{sv}", [entry]))
        }
    }

    func unplug(_ index: Int) {
        world.loop.sync {
            exports[index]?.cancel()
            announce(
                "InterfacesRemoved", "/org/bluez/hci\(index)", .strings([BlueZInterface.adapter]))
        }
    }

    private func announce(_ member: String, _ path: String, _ value: BusValue) {
        try? bus.emit("/", StandardInterface.objectManager, member, [.path(path), value])
    }
}

private func withBlueZ(rules: String = "", _ body: (PrivateBus, BlueZ) throws -> Void) throws {
    try withPrivateBus(started: false) { world in
        try world.start(rules: rules)
        let bluez = BlueZ(loop: world.loop, log: .silent, busAddress: world.address)
        defer { world.loop.sync { bluez.terminate() } }
        try body(world, bluez)
    }
}

extension PrivateBus {
    fileprivate func watch(
        _ bluez: BlueZ, _ choice: String? = nil, for role: AdapterRole = .central
    )
        throws -> AdapterWatch
    {
        try loop.sync { bluez.watch(try AdapterChoice(choice), for: role) { _ in } }
    }
}

@Suite struct DaemonTests {
    @Test func eachMissingPartIsNamed() throws {
        try withBlueZ { world, bluez in
            let (any, chosen) = try (world.watch(bluez), world.watch(bluez, "hci7"))
            let peripheral = try world.watch(bluez, for: .peripheral)
            try world.wait { any.status.reason.hasPrefix("bluetoothd is not running") }
            let daemon = try FakeDaemon(world)
            try world.wait { any.status.cause == .noAdapter && any.status.hasAnswered }
            daemon.plug(0, number: 1)
            try world.wait { any.status.state == .poweredOn }
            try world.wait { chosen.status.reason.hasSuffix("among hci0 (00:AA:00:00:00:01)") }
            try world.wait { peripheral.status.cause == .unfitAdapter }
        }
    }

    @Test func aPolicyThatDeniesIsUnauthorized() throws {
        try withBlueZ(rules: #"<deny send_destination="org.bluez"/>"#) { world, bluez in
            let daemon = try FakeDaemon(world, adapters: [0: 1])
            let watch = try world.watch(bluez)
            try world.wait { watch.status.state == .unauthorized }
            #expect(world.loop.sync { watch.status.error.code } == .permissionDenied)
            withExtendedLifetime(daemon) {}
        }
    }

    @Test func anAdapterIsFollowedByItsAddress() throws {
        try withBlueZ { world, bluez in
            let daemon = try FakeDaemon(world, adapters: [0: 1])
            let watch = try world.watch(bluez, " HCI0 ")
            let first = try world.value { watch.status.adapter }
            daemon.unplug(0)
            daemon.plug(0, number: 2)
            try world.wait {
                bluez.properties("/org/bluez/hci0", BlueZInterface.adapter)?["Address"]?.string
                    == "00:AA:00:00:00:02"
            }
            #expect(world.loop.sync { watch.status.state } == .resetting)
            daemon.plug(1, number: 1)
            let second = try world.value { watch.status.adapter }
            #expect(second.name == "hci1" && second.address == first.address)
        }
    }

    @Test func onlyTheDaemonIsHeardOrServed() throws {
        try withBlueZ { world, bluez in
            let daemon = try FakeDaemon(world, adapters: [0: 1])
            let (watch, stranger) = (try world.watch(bluez), world.client())
            try world.wait { watch.status.state == .poweredOn }
            try world.name(of: stranger)
            let name = try world.name(of: bluez.bus)
            try world.loop.sync {
                _ = bluez.bus.export(
                    "/a", [BusInterface("a.b", methods: [BusMethod("C") { $0.reply() }])])
                let off: [BusValue] = [
                    .string(BlueZInterface.adapter), .properties(["Powered": .bool(false)]),
                    .strings([]),
                ]
                try stranger.emit(
                    "/org/bluez/hci0", StandardInterface.properties, "PropertiesChanged", off,
                    to: name)
                try stranger.emit(
                    "/org/freedesktop/DBus", Bus.daemon, "NameOwnerChanged",
                    ["org.bluez", "", ""].map(BusValue.string), to: name)
            }
            let refusal = try world.call(from: stranger, to: name, "/a", "a.b", "C").failure
            #expect(refusal?.name == BusError.Name.accessDenied)
            _ = try world.call(from: daemon.bus, to: name, "/a", "a.b", "C").get()
            #expect(world.loop.sync { watch.status.state } == .poweredOn)
        }
    }

    @Test func oneScanServesAllAndEndsWithTheLast() throws {
        try withBlueZ { world, bluez in
            let daemon = try FakeDaemon(world, adapters: [0: 1])
            let watch = try world.watch(bluez)
            let adapter = try world.value { watch.status.adapter }
            func step(_ action: () -> Void, calls: [String]) throws {
                world.loop.sync(action)
                try world.wait { daemon.calls == calls }
                world.loop.sync { daemon.calls = [] }
            }
            var scans: [Registration] = []
            func scan(_ transport: ScanTransport) {
                scans.append(adapter.scan(transport, onSighting: { _ in }, onFailure: { _ in }))
            }
            let (start, stop) = ("StartDiscovery", "StopDiscovery")
            try step({ for _ in 0..<2 { scan(.lowEnergy) } }, calls: ["le", start])
            try step({ scan(.classic) }, calls: [stop, "auto", start])
            try step({ for scan in scans[..<2] { scan.cancel() } }, calls: [stop, "bredr", start])
            try step({ scans[2].cancel() }, calls: [stop])
            world.loop.sync { watch.cancel() }
            try world.wait { bluez.bus.state == .stopped }
        }
    }

    @Test(
        arguments: [
            ("usb:v1D6Bp0246d0542", "", "5.66", false, false),
            ("usb:v1D6Bp0246d054C", "", "5.76", true, false),
            ("usb:v1D6Bp0246d0552", "", "5.82", true, true),
            ("usb:v1D6Bp0246d0600", "", "6.0", true, true),
            ("bluetooth:v004Cp0000d0552", "Manufacturer", nil, false, false),
            ("bluetooth:v004Cp0000d0000", "Connectable", nil, true, false),
            ("usb:v1D6Bp0246d", "", nil, false, false),
        ] as [(String, String, String?, Bool, Bool)])
    func theVersionIsNeverOverestimated(
        modalias: String, property: String, version: String?, notifiesOne: Bool, confirms: Bool
    ) {
        let features = Features(modalias: modalias) { $0 == property }
        #expect(features.version == version)
        #expect((features.notifiesOneCentral, features.confirmsOnSocket) == (notifiesOne, confirms))
    }

    @Test func adaptersAreChosenAsPeopleTypeThem() throws {
        let address = try #require(BluetoothAddress(bytes: [0, 0x1a, 0x7d, 0xda, 0x71, 0x13]))
        #expect(address.description == "00:1A:7D:DA:71:13")
        for text in ["00:1a:7D:da:71:13", " 00-1A-7D-DA-71-13\r\n", "001a7dda7113"] {
            #expect(try AdapterChoice(text) == .address(address))
        }
        #expect(try [nil, " ", "Hci01"].map(AdapterChoice.init) == [.any, .any, .name("hci1")])
        for text in [
            "hci", "hci-1", "hci+1", "hci99999", "0", "00:1A:7D:DA:71", "00:1A:7D:DA:71:1g",
            "hci0/..",
        ] {
            #expect(throws: NighError.self) { try AdapterChoice(text) }
        }
    }
}
