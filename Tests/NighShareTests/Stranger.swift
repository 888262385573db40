import NighCore
import NighWire
import Testing

@testable import NighProtocol
@testable import NighShare

/// A peer that a test drives frame by frame. It accepts connections and files, and nothing else.
final class Stranger {
    let node: Node
    let address: String
    private(set) var frames: [ShareFrame] = []
    private(set) var files: [(offer: Offer, sink: MemorySink)] = []
    private(set) var received = 0
    private(set) var aborted: [Int64] = []
    private(set) var peers: [PeerID] = []
    private(set) var endings: [Disconnection.Reason] = []
    private(set) var tokens: [[UInt8]] = []
    var acceptsConnections = true
    private(set) var questions: [QuestionID] = []

    private unowned let network: Simulation

    var connection: Connection? { peers.last.flatMap { node.connections[$0] } }
    var introduction: Introduction? {
        for case .introduction(let body) in frames { return try? Introduction(decoding: body) }
        return nil
    }

    init(on network: Simulation, extensions: Bool) throws {
        self.network = network
        address = "\(network.devices.count)"
        let application = Application()
        let environment = network.environment(extensions: extensions, events: application)
        node = Node(
            service: try .share, drivers: try network.addDevice("stranger").drivers,
            environment: environment)
        application.react = { [weak self, scheduler = network.scheduler] event in
            scheduler.soon { self?.handle(event) }
        }
        environment.onStrayAbort = { [weak self] _, id, _ in self?.aborted.append(id) }
    }

    func advertise(
        _ type: ShareDeviceType = .phone, name: String? = "phone", qrData: [UInt8]? = nil
    )
        throws
    {
        let info = EndpointInfo(
            type: type, identity: Array(0..<16), name: name.map { Array($0.utf8) }, qrData: qrData)
        try node.startAdvertising(info: info.encoded)
    }

    /// Connects to the device that was added first.
    func call() throws {
        let before = peers.count
        _ = try node.call(node.contact(at: "0"), info: [0x12] + Array(0..<16))
        try network.run { peers.count > before }
    }

    func greet() {
        send(.keyEncryption(KeyEncryption()))
        send(.keyResult(.unable))
    }

    /// Calls, greets, and offers files of those sizes under the payload ids 1, 2 and so on.
    func offer(_ files: [(name: String, size: Int64)], folder: String = "") throws {
        var introduction = Introduction()
        introduction.files = files.enumerated().map {
            FileMetadata(
                name: Bytes(Array($1.name.utf8)), payloadID: Int64($0 + 1), size: $1.size,
                folder: Bytes(Array(folder.utf8)))
        }
        try offer(introduction.encoded.bytes)
    }

    func offer(_ introduction: Bytes) throws {
        try call()
        greet()
        send(.introduction(introduction))
    }

    /// Takes a call, and accepts its offer.
    func acceptOffer() throws {
        try network.run { !peers.isEmpty }
        greet()
        try network.run { introduction != nil }
        send(.response(.accept))
    }

    func wait(for frame: ShareFrame, sourceLocation: SourceLocation = #_sourceLocation) throws {
        try network.run(sourceLocation: sourceLocation) { frames.contains(frame) }
    }

    func send(_ frame: ShareFrame) { send(frame.encoded) }

    func send(_ bytes: Bytes) { if let peer = peers.last { node.enqueue(bytes, to: peer) } }

    /// One chunk with all the data and then an empty last one, ahead of what is queued.
    func sendPayload(
        _ id: Int64, _ content: Bytes, type: PayloadHeader.Kind = .file,
        claiming size: Int64? = nil,
        name: String = "other", lastOffset: Int64? = nil
    ) {
        var header = PayloadHeader()
        (header.id, header.type, header.totalSize) = (id, type, size ?? Int64(content.count))
        header.fileName = Bytes(Array(name.utf8))
        connection?.send(.chunk(of: header, offset: 0, index: 0, body: content, isLast: false))
        connection?.send(
            .chunk(
                of: header, offset: lastOffset ?? Int64(content.count), index: 1, body: Bytes(),
                isLast: true))
    }

    private func handle(_ event: ConnectionEvent) {
        switch event {
        case .request(_, let question): try? node.answer(question, accepting: true)
        case .verify(_, let question, let verification):
            tokens.append(verification.rawToken)
            questions.append(question)
            if acceptsConnections { try? node.answer(question, accepting: true) }
        case .connected(let peer, _, _): peers.append(peer.id)
        case .message(_, _, let bytes):
            if let frame = try? ShareFrame(decoding: bytes) { frames.append(frame) }
        case .offer(_, let offer):
            let sink = MemorySink(on: network.scheduler)
            files.append((offer, sink))
            try? node.accept(offer.id) { _, _ in sink }
        case .received: received += 1
        case .disconnected(_, let cause), .connectionFailed(_, let cause):
            endings.append(cause.reason)
        default: break
        }
    }
}
