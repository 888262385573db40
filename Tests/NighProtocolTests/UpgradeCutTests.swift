import Glibc
import NighCore
import NighWire
import TestSupport
import Testing

@testable import NighProtocol

/// The moments between the frames of an upgrade.
enum UpgradeStep: CaseIterable {
    case offered, dialed, acknowledged, joinerDraining, hostRetiring, joinerMoved, hostMoved

    func isReached(joiner: Device, host: Device, on network: Simulation) -> Bool {
        switch self {
        case .offered: host[.lan].isHosting
        case .dialed: !network.links(over: .lan).isEmpty
        case .acknowledged: network.links(over: .lan).last?.writtenCount ?? 0 > 0
        case .joinerDraining: joiner.connection?.handover != nil
        case .hostRetiring: host.connection?.retiring != nil
        case .joinerMoved: joiner.mediums.last == .lan
        case .hostMoved: host.mediums.last == .lan
        }
    }
}

/// A link breaks during an upgrade, while files and messages go both ways.
@Suite struct UpgradeCutTests {
    private static let cuts = UpgradeStep.allCases.flatMap { [($0, Medium.ble), ($0, .lan)] }
    private static let content = sample(24_000)
    private static let messageCount = 6

    /// A few seeds take one cut each or, with NIGH_TEST_EVERY_CUT set, a thousand take them all.
    @Test func noCutCorruptsHangsOrLeaks() throws {
        let takesAll = getenv("NIGH_TEST_EVERY_CUT") != nil
        for seed in 0..<(takesAll ? 1008 : 70) {
            for (step, medium) in takesAll ? Self.cuts : [Self.cuts[seed % Self.cuts.count]] {
                try run(Simulation(seed: seed), cutting: medium, at: step)
            }
        }
    }

    /// A peer that has the keys sends steps at random, some with damaged offers.
    @Test func noOrderOfStepsTrapsOrLeaks() throws {
        for seed in 0..<100 {
            let network = Simulation(seed: seed)
            let random = network.randomness
            let (alice, bob) = try network.bluetoothPair(
                settings: seed % 2 == 0 ? NodeSettings() : .withoutExtensions)
            network.raiseLAN()
            let path = UpgradePath(offering: bob[.lan].startHosting()).encoded.bytes.array
            for _ in 0..<6 {
                network.run(for: .milliseconds(random.number(in: 0...40)))
                let event = try #require(UpgradeFrame.Event(rawValue: random.number(in: 1...7)))
                let body = random.number(in: 0...1) == 0 ? path : random.mutating(path)
                [alice, bob][seed / 2 % 2].connection?.send(.upgrade(event, path: Bytes(body)))
            }
            network.run(for: .seconds(10))
            for device in [alice, bob] { device.node.disconnectAll() }
            try network.run(within: Limits.longFarewellTime + .seconds(1)) {
                alice.disconnections.count == 1 && bob.disconnections.count == 1
            }
            network.run(for: .seconds(10))
            #expect(!network.links.contains { !$0.isClosed }, "seed \(seed)")
            #expect(!alice[.lan].isFollowing && !bob[.lan].isFollowing, "seed \(seed)")
        }
    }

    private func run(_ network: Simulation, cutting medium: Medium, at step: UpgradeStep) throws {
        let label: Comment = "seed \(network.seed), \(medium) cut at \(step)"
        func toss() -> Bool { network.randomness.number(in: 0...1) == 1 }
        network.bluetoothBytesPerSecond = network.randomness.number(in: 5000...8000)
        let (alice, bob) = try network.bluetoothPair(
            settings: toss() ? NodeSettings() : .withoutExtensions)
        let devices = [alice, bob]
        for device in devices { try device.sendFile(Self.content) }
        network.run(for: .milliseconds(network.randomness.number(in: 0...300)))
        for number in 0..<Self.messageCount {
            network.at(network.now + .milliseconds(400 * number)) {
                for device in devices { _ = try? device.send("\(number)") }
            }
        }
        network.raiseLAN()
        try network.run { step.isReached(joiner: alice, host: bob, on: network) }

        let link = network.links(over: medium).first
        let isSilent = toss()
        if isSilent { link?.silence() } else { link?.cut() }
        // Long enough for a retry, a timeout and the lingering after it.
        network.run(for: .seconds(80))

        let survives = alice.disconnections.isEmpty
        switch (medium, step) {
        case (.lan, .offered), (.lan, .dialed), (.ble, .hostMoved): #expect(survives, label)
        // It depends on whether the frame that was on its way got through.
        case (.lan, .acknowledged), (.ble, .joinerMoved): break
        case _: #expect(!survives, label)
        }
        for device in devices { check(device, survives: survives, label) }
        let open = network.links.filter { !$0.isClosed }.map(\.medium)
        #expect(open == (survives ? [.lan, .lan] : []), label)
    }

    private func check(_ device: Device, survives: Bool, _ label: Comment) {
        let stored = device.sinks.first?.content ?? []
        let isPrefix = Self.content.withUnsafeBytes {
            stored.count <= $0.count && memcmp($0.baseAddress!, stored, stored.count) == 0
        }
        #expect(isPrefix, label)
        #expect(device.messages == device.messages.indices.map { Array("\($0)".utf8) }, label)
        #expect(device.received.count == device.offers.count, label)
        if device.receivedErrors == [nil] { #expect(stored.count == Self.content.count, label) }
        #expect(device.sent.count { $0.result.kind == .file } == 1, label)
        #expect(!device[.lan].isFollowing && !device[.lan].isHosting, label)
        if survives {
            #expect(device.mediums == [.ble, .lan] && device.disconnections.isEmpty, label)
            #expect(device.receivedErrors == [nil], label)
            #expect(device.messages.count == Self.messageCount, label)
        } else {
            #expect([[.lost], [.timedOut]].contains(device.disconnections), label)
            #expect(device.node.connections.isEmpty, label)
        }
    }
}
