import NighCore
import NighWire
import TestSupport
import Testing

@testable import NighProtocol

@Suite struct ExtensionTests {
    let network = Simulation()

    private func ciphers(of device: Device) -> [Cipher] {
        device.events.compactMap {
            if case .connected(_, _, let cipher) = $0 { cipher } else { nil }
        }
    }

    @Test(arguments: [true, false], [true, false])
    func gcmNeedsBothSides(callerOffers: Bool, calleeAnswers: Bool) throws {
        let alice = try network.addDevice(
            "alice", settings: callerOffers ? NodeSettings() : .withoutExtensions)
        let bob = try network.addDevice(
            "bob", settings: calleeAnswers ? NodeSettings() : .withoutExtensions)
        try bob.advertise()
        let peer = try alice.node.request(address: "1", info: [1], timeout: nil)
        try network.run { alice.connected == [peer] }
        try alice.send("hello")
        try network.run { bob.messages.count == 1 }
        let isAgreed = callerOffers && calleeAnswers
        #expect(
            ciphers(of: alice) + ciphers(of: bob)
                == Array(repeating: isAgreed ? .aes256GCM : .aes256CBCHMAC, count: 2))
        #expect(alice.codes[0].peer.name == (isAgreed ? "bob" : ""))
    }

    @Test func theDeviceThatAnswersMustBeTheOneThatWasFound() throws {
        let (alice, bob) = try network.discoveredPair()
        let carol = try network.addDevice("carol")
        try carol.advertise()
        network.scriptedAnswer = carol.node.welcome
        try alice.request(bob)
        try network.run { alice.failures == [.protocolError] }
        #expect(alice.codes.isEmpty && carol.requests.isEmpty)
    }

    @Test(arguments: 1...5) func recordsSealedInParallelGoOutInOrder(seed: Int) throws {
        let network = Simulation(seed: seed)
        network.chunkSize = 64 << 10
        let (alice, bob) = try network.connectedPair(settings: .withoutExtensions)
        try alice.sendFile(sample(2 << 20))
        for number in 0..<20 {
            try alice.send("\(number)")
            network.run(for: .milliseconds(1))
        }
        try network.run { bob.receivedErrors == [nil] }
        #expect(network.offloadedJobs >= 32 && bob.sinks[0].content == sample(2 << 20).array)
        #expect(bob.messages.map { String(printing: $0) } == (0..<20).map(String.init))
    }
}
