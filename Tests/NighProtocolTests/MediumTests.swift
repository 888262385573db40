import NighCore
import Testing

@testable import NighProtocol

/// One peer on several mediums, and mediums that are missing.
@Suite struct MediumTests {
    let network = Simulation()
    let missing = NighError(.unavailable, "there is no adapter")

    private var defaults: NodeSettings {
        var settings = NodeSettings()
        settings.optionalMediums = [.ble, .classic]
        return settings
    }

    private func pair(on mediums: [Medium] = [.lan, .classic, .ble]) throws -> (Device, Device) {
        let alice = try network.addDevice("alice", mediums: mediums)
        let bob = try network.addDevice("bob", mediums: mediums)
        try bob.advertise()
        try alice.node.startDiscovery()
        network.run(for: .seconds(1))
        return (alice, bob)
    }

    @Test func aPeerOnSeveralMediumsIsOneEntryUntilGoneFromAll() throws {
        let (alice, bob) = try pair()
        #expect(alice.found.count == 1 && alice.updated.last?.mediums == [.lan, .classic, .ble])
        for (medium, left) in [(Medium.lan, Set([Medium.classic, .ble])), (.ble, [.classic])] {
            bob[medium].stopAdvertising()
            network.run(for: .seconds(1))
            #expect(alice.updated.last?.mediums == left && alice.lost.isEmpty)
        }
        bob[.classic].stopAdvertising()
        network.run(for: .seconds(1))
        #expect(alice.found.count == 1 && alice.lost == alice.found)
    }

    @Test func mediumsThatDisagreeOnTheInfoDoNotTakeTurns() throws {
        let (alice, bob) = try pair()
        let stale = try #require(bob[.lan].advertisement)
        let fresh = Advertisement(endpoint: stale.endpoint, info: Array("robert".utf8))
        for _ in 0..<5 {
            try bob[.ble].startAdvertising(fresh)
            network.run(for: .seconds(1))
            try bob[.classic].startAdvertising(stale)
            network.run(for: .seconds(1))
        }
        #expect(alice.found.map(\.name) == ["bob", "robert"] && alice.lost.count == 1)
    }

    @Test(
        arguments: [([], .lan), ([.lan], .classic), ([.lan, .classic], .ble)]
            as [([Medium], Medium)])
    func theBestMediumThatAnswersIsUsed(refusing: [Medium], used: Medium) throws {
        let (alice, bob) = try pair()
        for medium in refusing { bob[medium].answer = .refused }
        try network.connect(alice, to: bob)
        #expect(alice.mediums == [used] && bob.mediums == [used] && alice.failures.isEmpty)
        #expect(try alice.node.medium(of: alice.peer) == used)
        #expect(bob[.ble].callsTaken == (used == .ble ? 1 : 0))
    }

    @Test func aFirewalledLANHoldsUpBluetoothOnlyBriefly() throws {
        let (alice, bob) = try pair(on: [.lan, .ble])
        bob[.lan].answer = .ignored
        try alice.request(bob)
        try network.run(within: Limits.lanHeadStart + .seconds(1)) { alice.mediums == [.ble] }
        network.run(for: .seconds(60))
        #expect(alice.failures.isEmpty && alice.disconnections.isEmpty)
    }

    @Test func whenNoMediumAnswersOneFailureNamesEach() throws {
        let (alice, bob) = try pair()
        for driver in bob.drivers { driver.answer = .ignored }
        try alice.request(bob)
        network.run(for: .seconds(60))
        let causes = alice.events.compactMap { event -> String? in
            if case .connectionFailed(_, let cause) = event { cause.message } else { nil }
        }
        let each = ["lan", "classic", "ble"].map { "over \($0): nobody listens" }
        #expect(causes == [each.joined(separator: "; and ")])
    }

    @Test func aSignalIsReportedSeldomAndEndsUpRight() throws {
        let (alice, bob) = try pair(on: [.ble])
        let endpoint = try #require(bob[.ble].advertisement).endpoint
        func hear(_ range: ClosedRange<Int>, packets: Int) {
            for _ in 0..<packets {
                let signal = network.randomness.number(in: range)
                alice.node.medium(.ble, heard: endpoint, signalStrength: signal)
                network.run(for: .milliseconds(20))
            }
        }
        hear(-52 ... -50, packets: 500)
        #expect(alice.updated.count == 1)
        hear(-90 ... -40, packets: 500)
        hear(-20 ... -20, packets: 1)
        network.run(for: Limits.signalInterval)
        #expect((3...8).contains(alice.updated.count) && alice.updated.last?.signalStrength == -20)
        #expect(alice.found.count == 1 && alice.lost.isEmpty)

        network.run(for: Limits.signalInterval * 2)
        // The second of these has to wait, and must not come after discovery has stopped.
        hear(-60 ... -60, packets: 1)
        hear(-80 ... -80, packets: 1)
        alice.node.stopDiscovery()
        network.run(for: Limits.signalInterval * 2)
        #expect(alice.updated.last?.signalStrength == -60)
    }

    @Test func aMissingMediumIsAnEventOnlyIfItWasAskedForOrHasWorked() throws {
        let quiet = try network.addDevice("quiet", settings: defaults, mediums: [.lan, .ble])
        let asked = try network.addDevice("asked", mediums: [.lan, .ble])
        for device in [quiet, asked] {
            device[.ble].startFailure = missing
            try device.advertise()
            device.node.medium(.ble, failed: missing)
        }
        network.run(for: .seconds(1))
        #expect(quiet.mediumErrors.isEmpty && asked.mediumErrors == [.ble, .ble])
        quiet.node.medium(.ble, isAdvertisingOn: nil)
        quiet.node.medium(.ble, failed: missing)
        network.run(for: .seconds(1))
        #expect(quiet.mediumErrors == [.ble] && quiet[.lan].advertisement != nil)
    }

    @Test func aCallFailsWhenAllThatWasAskedForFails() throws {
        let alone = try network.addDevice("alone", mediums: [.ble])
        alone[.ble].startFailure = missing
        #expect(errorCode { try alone.node.startDiscovery() } == .unavailable)

        let usual = try network.addDevice("usual", settings: defaults, mediums: [.lan, .ble])
        usual[.lan].startFailure = NighError(.addressInUse, "the port is taken")
        #expect(errorCode { try usual.advertise() } == .addressInUse)
        #expect(usual[.ble].advertisement == nil)
    }

    @Test func byDefaultClassicOnlyDiscoversAndOnlyNowAndThen() throws {
        let alice = try network.addDevice("alice", settings: defaults, mediums: [.lan, .classic])
        let bob = try network.addDevice("bob", mediums: [.classic])
        for device in [alice, bob] { try device.advertise() }
        try alice.node.startDiscovery()
        var busySeconds: [Int] = []
        for second in 1...180 {
            network.run(for: .seconds(1))
            if alice[.classic].isDiscovering { busySeconds.append(second) }
        }
        #expect(alice[.classic].advertisement == nil)
        #expect(busySeconds.first == 5 && busySeconds.count == 3 * 12)
        #expect(alice.found.count == 1 && alice.lost.isEmpty)

        bob[.classic].isUp = false
        try network.run(within: .seconds(72)) { alice.lost == alice.found }
        alice.node.stopDiscovery()
        #expect(!alice[.classic].isDiscovering && network.scheduler.nextDeadline == nil)
    }

    @Test(arguments: [NodeSettings(), .withoutExtensions])
    func theLargestMessageAndAFarewellFitASlowLink(settings: NodeSettings) throws {
        network.bluetoothBytesPerSecond = 5000
        let (alice, bob) = try network.bluetoothPair(settings: settings)
        _ = try alice.node.send(sample(Limits.message), to: [alice.peer])
        try alice.node.disconnect(alice.peer)
        try network.run { !alice.disconnections.isEmpty && !bob.disconnections.isEmpty }
        #expect(bob.messages == [sample(Limits.message).array])
        #expect(alice.disconnections == [.closed] && bob.disconnections == [.left])
    }
}
