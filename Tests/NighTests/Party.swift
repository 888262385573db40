import Foundation
import Nigh
import Testing

/// An application on loopback that uses the public API alone, and says yes to everything.
final class Party: ConnectionManagerDelegate, AdvertiserDelegate, DiscovererDelegate, Sendable {
    struct Record {
        var port: UInt16?
        var found: [Peer] = []
        var lost: [Peer] = []
        var codes: [String] = []
        var states: [(peer: Peer, state: ConnectionState)] = []
        var messages: [[UInt8]] = []
        var offers: [Offer] = []
        var sent: [PayloadResult] = []
        var received: [PayloadResult] = []
        var mediumErrors: [Medium] = []
        var threads: Set<pthread_t> = []
    }

    let manager: ConnectionManager
    let advertiser: Advertiser
    let discoverer: Discoverer
    let folder = FileManager.default.temporaryDirectory.appending(path: UUID().uuidString)
    private let record = Locked(Record())

    var seen: Record { record.withLock { $0 } }
    var peer: PeerID { seen.states[0].peer.id }

    init(service: String, context: Context? = nil, mediums: Set<Medium>? = nil) throws {
        var options = Options()
        options.mediums = mediums
        options.interfaces = ["lo"]
        manager = try ConnectionManager(serviceID: service, options: options, context: context)
        advertiser = Advertiser(connectionManager: manager)
        discoverer = Discoverer(connectionManager: manager)
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        manager.delegate = self
        advertiser.delegate = self
        discoverer.delegate = self
    }

    deinit {
        manager.close()
        try? FileManager.default.removeItem(at: folder)
    }

    /// Connects by address.
    static func pair(context: Context? = nil) async throws -> (sender: Party, receiver: Party) {
        let service = UUID().uuidString
        let (sender, receiver) = (
            try Party(service: service), try Party(service: service, context: context)
        )
        try receiver.advertiser.startAdvertising()
        try await receiver.wait { $0.port != nil }
        try sender.discoverer.requestConnection(toAddress: "127.0.0.1:\(receiver.seen.port ?? 0)")
        for party in [sender, receiver] { try await party.wait { !$0.states.isEmpty } }
        return (sender, receiver)
    }

    func wait(sourceLocation: SourceLocation = #_sourceLocation, until condition: (Record) -> Bool)
        async throws
    {
        try await eventually(sourceLocation: sourceLocation) { condition(seen) }
    }

    /// Waits for offer number `index`, hands it to `accept`, and waits for its result.
    func take(_ index: Int, accept: (PayloadID) throws -> Void) async throws -> PayloadResult {
        try await wait { $0.offers.count > index }
        let id = seen.offers[index].id
        try accept(id)
        try await wait { $0.received.contains { $0.id == id } }
        return try #require(seen.received.first { $0.id == id })
    }

    func save(_ index: Int, as name: String? = nil) async throws -> PayloadResult {
        try await take(index) { try manager.receive($0, intoDirectory: folder.path, as: name) }
    }

    func makeFile(_ name: String, _ content: Data) throws -> String {
        try content.write(to: folder.appending(path: name))
        return folder.appending(path: name).path
    }

    private func note(_ change: (inout Record) -> Void) {
        record.withLock {
            $0.threads.insert(pthread_self())
            change(&$0)
        }
    }

    func advertiser(
        _ advertiser: Advertiser, didStartAs endpoint: String, on medium: Medium, port: UInt16?
    ) {
        note { $0.port = port }
    }

    func advertiser(
        _ advertiser: Advertiser, didReceiveConnectionRequestFrom peer: Peer,
        connectionRequestHandler: @escaping ReplyHandler
    ) {
        Thread.detachNewThread { connectionRequestHandler(true) }
    }

    func discoverer(_ discoverer: Discoverer, didFind peer: Peer) { note { $0.found.append(peer) } }

    func discoverer(_ discoverer: Discoverer, didLose peer: Peer) { note { $0.lost.append(peer) } }

    func connectionManager(
        _ manager: ConnectionManager, didReceive verification: Verification, from peer: Peer,
        verificationHandler: @escaping ReplyHandler
    ) {
        note { $0.codes.append(verification.code) }
        verificationHandler(true)
        verificationHandler(false)  // A second answer must do nothing.
    }

    func connectionManager(
        _ manager: ConnectionManager, didChangeTo state: ConnectionState, for peer: Peer
    ) {
        note { $0.states.append((peer, state)) }
    }

    func connectionManager(
        _ manager: ConnectionManager, didReceive message: [UInt8], withID id: PayloadID,
        from peer: Peer
    ) {
        note { $0.messages.append(message) }
    }

    func connectionManager(_ manager: ConnectionManager, didReceive offer: Offer, from peer: Peer) {
        note { $0.offers.append(offer) }
    }

    func connectionManager(
        _ manager: ConnectionManager, didFinishSending result: PayloadResult, to peer: Peer
    ) {
        note { $0.sent.append(result) }
    }

    func connectionManager(
        _ manager: ConnectionManager, didFinishReceiving result: PayloadResult, from peer: Peer
    ) {
        note { $0.received.append(result) }
    }

    func connectionManager(_ manager: ConnectionManager, medium: Medium, didFail error: NighError) {
        note { $0.mediumErrors.append(medium) }
    }
}

extension ConnectionState {
    var reason: Disconnection.Reason? {
        switch self {
        case .connected: nil
        case .failed(let cause), .disconnected(let cause): cause.reason
        }
    }
}

func eventually(sourceLocation: SourceLocation = #_sourceLocation, _ condition: () -> Bool)
    async throws
{
    let deadline = ContinuousClock.now + .seconds(60)
    while !condition() {
        try #require(ContinuousClock.now < deadline, sourceLocation: sourceLocation)
        try await Task.sleep(for: .milliseconds(5))
    }
}
