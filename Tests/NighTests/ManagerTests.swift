import Foundation
import Nigh
import Testing

@Suite struct ManagerTests {
    @Test func peersFindEachOtherVerifyAndTalk() async throws {
        let service = UUID().uuidString
        let (alice, bob) = (try Party(service: service), try Party(service: service))
        try bob.advertiser.startAdvertising(using: "bob 🎉".utf8)
        try alice.discoverer.startDiscovery()
        try await alice.wait { $0.found.map(\.name) == ["bob 🎉"] }
        try alice.discoverer.requestConnection(to: alice.seen.found[0].id, using: "alice".utf8)
        for party in [alice, bob] { try await party.wait { $0.states.count == 1 } }
        #expect(
            alice.seen.codes == bob.seen.codes
                && bob.manager.connectedPeers.map(\.name) == ["alice"])

        bob.advertiser.stopAdvertising()
        try await alice.wait { $0.lost == $0.found }
        try alice.manager.send("hello".utf8, to: [alice.peer])
        try alice.manager.disconnect(from: alice.peer)
        for party in [alice, bob] { try await party.wait { $0.states.count == 2 } }
        #expect(bob.seen.messages == [Array("hello".utf8)])
        #expect([alice, bob].map { $0.seen.states[1].state.reason } == [.closed, .left])
    }

    @Test func aRequestThatNobodyHearsIsRejected() async throws {
        let service = UUID().uuidString
        let (alice, bob) = (try Party(service: service), try Party(service: service))
        try bob.advertiser.startAdvertising()
        try await bob.wait { $0.port != nil }
        bob.advertiser.delegate = nil
        try alice.discoverer.requestConnection(toAddress: "127.0.0.1:\(bob.seen.port ?? 0)")
        try await alice.wait { $0.states.map(\.state.reason) == [.rejected] }
        withExtendedLifetime(bob) {}
    }

    @Test func releasingAManagerSaysGoodbye() async throws {
        var pair: (sender: Party, receiver: Party)? = try await Party.pair()
        let receiver = try #require(pair?.receiver)
        try pair.map { _ = try $0.sender.manager.send([1], to: [$0.sender.peer]) }
        pair = nil
        try await receiver.wait { $0.states.last?.state.reason == .left }
        #expect(receiver.seen.messages == [[1]])
    }

    @Test func anExecutorRunsEveryDelegateCall() async throws {
        let jobs = Locked<[@Sendable () -> Void]>([])
        let runner = Locked<pthread_t?>(nil)
        let thread = Thread {
            runner.withLock { $0 = pthread_self() }
            while !Thread.current.isCancelled {
                if let job = jobs.withLock({ $0.popLast() }) { job() } else { usleep(1000) }
            }
        }
        thread.start()
        defer { thread.cancel() }
        let context = try Context(delivery: .executor { job in jobs.withLock { $0.append(job) } })
        let (_, receiver) = try await Party.pair(context: context)
        #expect(receiver.seen.threads == [try #require(runner.withLock { $0 })])
        #expect(throws: NighError.self) { try context.dispatch(timeout: .zero) }
    }

    @Test func aClosedContextRefusesCalls() throws {
        let party = try Party(service: "closed", context: Context(delivery: .manual))
        party.manager.context.close()
        let error = #expect(throws: NighError.self) { try party.discoverer.startDiscovery() }
        #expect(error?.code == .invalidState && party.manager.connectedPeers.isEmpty)
    }

    /// In C, the last reference can be that of any call that was under way during the free.
    @Test func releasingWhatAHandlerClosedDoesNotWaitForThatHandler() throws {
        var options = Options()
        options.interfaces = ["lo"]
        let manager = Locked<ConnectionManager?>(
            try ConnectionManager(serviceID: "released", options: options))
        let steps = Locked<[String]>([])
        let released = DispatchSemaphore(value: 0)
        let handler = Handler<ConnectionEvent> { _ in
            manager.withLock {
                $0?.close()
                $0?.context.close()
            }
            steps.withLock { $0.append("closed") }
            _ = released.wait(timeout: .now() + 20)
            steps.withLock { $0.append("returned") }
        }
        try manager.withLock {
            try $0?.setHandler(handler)
            try $0?.withNode { node throws(NighError) in try node.startAdvertising(info: [1]) }
        }
        // Suspended, this test could be kept from its thread for longer than the handler waits.
        while steps.withLock({ $0.isEmpty }) { usleep(5000) }
        manager.withLock { $0 = nil }
        #expect(steps.withLock { $0 } == ["closed"])
        released.signal()
    }

    @Test func theServiceTypeIsGoogles() throws {
        let service = "com.google.location.nearby.apps.helloconnections"
        #expect(try ConnectionManager.serviceType(for: service) == "_307BEAB11028._tcp")
    }
}
