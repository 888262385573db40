import Foundation
import Nigh
import Testing

/// A session's application on loopback that uses the public API alone.
private final class Chatter: SessionDelegate, SessionAdvertiserDelegate, SessionBrowserDelegate,
    Sendable
{
    struct Record {
        var port: UInt16?
        var found: [NearbyPeer] = []
        var lost: [SessionPeer] = []
        var invitations: [(context: [UInt8], answer: InvitationHandler)] = []
        var codes: [String] = []
        var departures: [Departure.Reason] = []
        var messages: [(data: [UInt8], mode: SendMode)] = []
        var offers: [Offer] = []
        var sent: [PayloadResult] = []
        var received: [PayloadResult] = []
        var hasLeft = false
    }

    let session: Session
    let advertiser: SessionAdvertiser
    let browser: SessionBrowser
    private let joinsAll: Bool
    private let record = Locked(Record())

    var seen: Record { record.withLock { $0 } }

    init(_ session: Session, info: [String: String] = [:], joinsAll: Bool = true) {
        self.session = session
        self.joinsAll = joinsAll
        advertiser = SessionAdvertiser(session: session, discoveryInfo: info)
        browser = SessionBrowser(session: session)
        session.delegate = self
        advertiser.delegate = self
        browser.delegate = self
    }

    deinit { session.close() }

    func advertiser(
        _ advertiser: SessionAdvertiser, didReceiveInvitationFrom peer: SessionPeer,
        withContext context: [UInt8], invitationHandler: @escaping InvitationHandler
    ) {
        record.withLock { $0.invitations.append((context, invitationHandler)) }
        if joinsAll { invitationHandler(session) }
    }

    func advertiser(_ advertiser: SessionAdvertiser, didStartOn medium: Medium, port: UInt16?) {
        record.withLock { $0.port = port }
    }

    func browser(_ browser: SessionBrowser, didFind nearby: NearbyPeer) {
        record.withLock { $0.found.append(nearby) }
        if joinsAll { try? browser.invite(nearby.peer.id) }
    }

    func browser(_ browser: SessionBrowser, didLose peer: SessionPeer) {
        record.withLock { $0.lost.append(peer) }
    }

    func session(
        _ session: Session, didReceive verification: Verification, from peer: SessionPeer,
        companions: Int, verificationHandler: @escaping ReplyHandler
    ) {
        record.withLock { $0.codes.append(verification.code) }
        verificationHandler(true)
    }

    func session(_ session: Session, peer: SessionPeer, didChangeTo state: PeerState) {
        if case .notConnected(let cause) = state {
            record.withLock { $0.departures.append(cause.reason) }
        }
    }

    func session(
        _ session: Session, didReceive message: [UInt8], from peer: SessionPeer, mode: SendMode
    ) {
        record.withLock { $0.messages.append((message, mode)) }
    }

    func session(_ session: Session, didReceive offer: Offer, from peer: SessionPeer) {
        record.withLock { $0.offers.append(offer) }
    }

    func session(_ session: Session, didFinishSending result: PayloadResult, to peer: SessionPeer) {
        record.withLock { $0.sent.append(result) }
    }

    func session(
        _ session: Session, didFinishReceiving result: PayloadResult, from peer: SessionPeer
    ) {
        record.withLock { $0.received.append(result) }
    }

    func sessionDidLeave(_ session: Session) { record.withLock { $0.hasLeft = true } }
}

@Suite struct SessionTests {
    private let type = "t" + String(UInt32.random(in: 0...UInt32.max))

    private func session(_ name: String, port: UInt16 = 0) throws -> Session {
        var options = SessionOptions()
        options.connection.interfaces = ["lo"]
        options.connection.mediums = [.lan]
        options.connection.port = port
        return try Session(serviceType: type, displayName: name, options: options)
    }

    private func wait(
        sourceLocation: SourceLocation = #_sourceLocation, until condition: () throws -> Bool
    )
        async throws
    {
        let deadline = ContinuousClock.now + .seconds(60)
        while try !condition() {
            try #require(ContinuousClock.now < deadline, sourceLocation: sourceLocation)
            try await Task.sleep(for: .milliseconds(5))
        }
    }

    private func invite(_ invitee: Chatter, by inviter: Chatter) async throws {
        try invitee.advertiser.startAdvertising()
        try await wait { invitee.seen.port != nil }
        try inviter.browser.invite(address: "127.0.0.1:\(invitee.seen.port ?? 0)", withContext: [7])
    }

    private func pair() async throws -> (Chatter, Chatter) {
        let (ada, bob) = (Chatter(try session("ada")), Chatter(try session("bob")))
        try await invite(bob, by: ada)
        try await wait { [ada, bob].allSatisfy { $0.session.connectedPeers.count == 1 } }
        return (ada, bob)
    }

    @Test func peersThatAllInviteEachOtherChatAndLeave() async throws {
        let all = try ["ada", "bob", "cy", "di"].map { Chatter(try session($0)) }
        for one in all {
            try one.advertiser.startAdvertising()
            try one.browser.startBrowsing()
        }
        try await wait { all.allSatisfy { $0.session.connectedPeers.count == 3 } }
        #expect(
            all[1].session.connectedPeers.map(\.identity).contains(
                all[0].session.localPeer.identity))
        for number: UInt8 in 0..<100 { try all[0].session.send([number]) }
        try all[0].session.leave()
        try await wait {
            all[0].seen.hasLeft && all.dropFirst().allSatisfy { $0.seen.departures == [.left] }
        }
        #expect(all.dropFirst().allSatisfy { $0.seen.messages.flatMap(\.data) == Array(0..<100) })
    }

    @Test func invisibleMembersFindEachOtherAndDiscoveryInfoIsWhole() async throws {
        let info = ["bio": String(repeating: "é", count: 290), "seat": "4"]
        let ada = Chatter(try session("ada"), joinsAll: false)
        let others = try ["bob", "cy"].map { Chatter(try session($0), info: info) }
        try ada.browser.startBrowsing()
        for (index, other) in others.enumerated() {
            try other.advertiser.startAdvertising()
            try await wait { ada.seen.found.count > index }
            #expect(ada.seen.found[index].discoveryInfo == info)
            try ada.browser.invite(ada.seen.found[index].peer.id)
            try await wait { !other.session.connectedPeers.isEmpty }
            other.advertiser.stopAdvertising()
            try await wait { ada.seen.lost.count > index }
        }
        try await wait { others.allSatisfy { $0.session.connectedPeers.count == 2 } }
        #expect(ada.seen.codes == others.flatMap(\.seen.codes) && ada.seen.found.count == 2)
        try ada.session.drop(ada.seen.found[1].peer.id)
        try await wait { others.map(\.seen.departures) == [[.dropped], [.expelled, .expelled]] }
    }

    @Test func datagramsUseTheListenersPortNumber() async throws {
        let (ada, bob) = try await pair()
        let peer = ada.session.connectedPeers[0].id
        try await wait { try ada.session.usesDatagrams(with: peer) }
        let port = String(format: ":%04X ", bob.seen.port ?? 0)
        // One reading can miss a row while other tests open and close sockets.
        try await wait {
            try String(contentsOfFile: "/proc/self/net/udp", encoding: .utf8).contains(port)
        }
        try ada.session.send("hi".utf8, mode: .unreliable)
        try await wait { bob.seen.messages.map(\.mode) == [.unreliable] }
        #expect(
            try bob.seen.messages[0].data == Array("hi".utf8)
                && ada.session.medium(of: peer) == .lan)
    }

    @Test func resourcesAndStreamsArriveUnderTheirNames() async throws {
        let (ada, bob) = try await pair()
        let folder = FileManager.default.temporaryDirectory.appending(path: UUID().uuidString)
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        defer { try? FileManager.default.removeItem(at: folder) }
        let content = Data((0..<300_000).map { UInt8($0 % 251) })
        try content.write(to: folder.appending(path: "source"))
        try ada.session.sendResource(at: folder.path + "/source", withName: "photo.jpg")
        try await wait { bob.seen.offers.count == 1 }
        try bob.session.receive(bob.seen.offers[0].id, intoDirectory: folder.path)
        try await wait { bob.seen.received.count == 1 }
        #expect(try Data(contentsOf: folder.appending(path: "photo.jpg")) == content)

        let stream = try ada.session.startStream(withName: "audio")
        try await wait { bob.seen.offers.count == 2 }
        #expect(bob.seen.offers[1].name == "audio")
        let reader = FileHandle(
            fileDescriptor: try bob.session.openStream(bob.seen.offers[1].id), closeOnDealloc: true)
        #expect(write(stream.descriptor, "tone", 4) == 4 && close(stream.descriptor) == 0)
        try await wait { bob.seen.received.count == 2 && ada.seen.sent.count == 2 }
        #expect(
            try reader.readToEnd() == Data("tone".utf8)
                && ada.seen.sent.map(\.done) == [300_000, 4])
    }

    @Test func anInvitationIsAnsweredLaterWithTheSessionToJoin() async throws {
        let (ada, bob) = (Chatter(try session("ada")), Chatter(try session("bob"), joinsAll: false))
        let second = Chatter(try Session(alongside: bob.session))
        #expect(second.session.localPeer == bob.session.localPeer)
        // Nil declines, and so does a session of another local peer.
        for (index, answer) in [nil, ada.session].enumerated() {
            try await invite(bob, by: ada)
            try await wait { bob.seen.invitations.count > index }
            bob.seen.invitations[index].answer(answer)
            try await wait { ada.seen.departures.count > index }
        }
        try await invite(bob, by: ada)
        try await wait { bob.seen.invitations.count == 3 }
        bob.seen.invitations[2].answer(second.session)
        try await wait { second.session.connectedPeers.count == 1 }
        #expect(bob.seen.invitations[2].context == [7] && bob.session.connectedPeers.isEmpty)
        bob.session.close()
        try second.session.send([1])
        second.session.close()
        try await wait { ada.seen.departures == [.rejected, .rejected, .left] }
        #expect(ada.seen.messages.count == 1)
    }

    @Test func anEmptyListReachesNobody() async throws {
        let (ada, bob) = try await pair()
        try ada.session.send([1], to: [])
        let error = #expect(throws: NighError.self) {
            try ada.session.startStream(withName: "x", to: [])
        }
        try ada.session.send([2], to: .only(ada.session.connectedPeers.map(\.id)))
        try ada.session.send([3], to: .everyone)
        try await wait { bob.seen.messages.last?.data == [3] }
        #expect(bob.seen.messages.map(\.data) == [[2], [3]] && error?.code == .invalidArgument)
    }

    @Test func aSecondAdvertiserOrBrowserWaitsForTheFirstToStop() async throws {
        let (ada, bob) = (Chatter(try session("ada")), Chatter(try session("bob"), joinsAll: false))
        try ada.advertiser.startAdvertising()
        try bob.browser.startBrowsing()
        let rivals = [ada.session, try Session(alongside: ada.session)].map {
            SessionAdvertiser(session: $0, discoveryInfo: ["by": "rival"])
        }
        let starts =
            rivals.map { rival in { try rival.startAdvertising() } }
            + [{ try SessionBrowser(session: bob.session).startBrowsing() }]
        for start in starts {
            #expect(#expect(throws: NighError.self) { try start() }?.code == .invalidState)
        }
        for rival in rivals { rival.stopAdvertising() }
        try ada.advertiser.setDiscoveryInfo(["by": "first"])
        try await wait { bob.seen.found.last?.discoveryInfo == ["by": "first"] }
        ada.advertiser.stopAdvertising()
        try rivals[0].startAdvertising()
        try await wait { bob.seen.found.last?.discoveryInfo == ["by": "rival"] }
        withExtendedLifetime(rivals) {}
    }

    @Test func closingTheContextLeavesTheGroup() async throws {
        let (ada, bob) = try await pair()
        ada.session.context.close()
        try await wait { bob.seen.departures == [.left] }
        #expect(
            #expect(throws: NighError.self) { try ada.session.send([1]) }?.code == .invalidState)
    }

    @Test func mistakesAreNamed() async throws {
        func code(_ body: () throws -> Any) -> NighError.Code? {
            #expect(throws: NighError.self) { try body() }?.code
        }
        let ada = Chatter(try session("ada"))
        try ada.advertiser.startAdvertising()
        try await wait { ada.seen.port != nil }
        let rival = Chatter(try session("bob", port: ada.seen.port ?? 0))
        #expect(code { try rival.advertiser.startAdvertising() } == .addressInUse)
        #expect(code { try Session(serviceType: "Chat") } == .invalidArgument)
        #expect(code { try ada.session.startStream(withName: "x") } == .notConnected)
        #expect(code { try ada.browser.invite(address: "nowhere") } == .invalidArgument)
        var (short, hasty) = (SessionOptions(), SessionOptions())
        (short.identitySecret, hasty.peerTimeout) = ([1], .milliseconds(10))
        for options in [short, hasty] {
            #expect(code { try Session(serviceType: type, options: options) } == .invalidArgument)
        }
        try ada.session.send([1])
        ada.session.close()
        #expect(code { try Session(alongside: ada.session) } == .invalidState)
    }
}
