import NighCore
import NighCrypto
import NighProtocol
import Testing

@testable import NighSession

/// A bare node whose session messages a test writes itself.
final class Intruder {
    /// One connection.
    final class Line {
        let id: PeerID
        var token: [UInt8] = []
        var isOpen = false
        var isOver = false
        var heard: [Control] = []

        var refusal: Refusal? { heard.compactMap(\.refusal).first.flatMap(Refusal.init) }
        var hasConsent: Bool { heard.contains { $0.consent != nil } }

        init(id: PeerID) { self.id = id }
    }

    let key: Ed25519PrivateKey
    let node: Node
    let application = Application()
    var seat: Seat

    /// Its links must close while the network is still there.
    private let room: Room
    private let service: Service
    private var lines: [PeerID: Line] = [:]

    init(in room: Room) throws {
        self.room = room
        key = try Ed25519PrivateKey(seed: Secret(room.network.randomness.bytes(32)))
        seat = room.network.randomness.next()
        service = try Service(id: "nigh.session.test", strategy: .cluster)
        node = Node(
            service: service, drivers: [Radio(.lan, at: room.makePlace())],
            environment: room.network.environment(NodeSettings(), events: application))
        application.react = { [weak self] event in
            self?.room.network.scheduler.soon { self?.handle(event) }
        }
    }

    deinit {
        application.react = { _ in }
        node.terminate()
    }

    func startCall(to guest: Guest) throws -> Line {
        let line = Line(id: try node.call(node.route(to: "\(guest.place.number)"), info: [0x78]))
        lines[line.id] = line
        return line
    }

    func call(_ guest: Guest) throws -> Line {
        let line = try startCall(to: guest)
        try room.network.run { line.isOpen }
        return line
    }

    /// Spelled out here, so that a change of the signed bytes shows.
    func hello(on line: Line, asCaller: Bool = true) throws -> Hello {
        let statement = Array("nigh session proof 1".utf8) + service.hash + [asCaller ? 0 : 1]
        return Hello(
            version: 1, key: Bytes(key.publicKey.bytes),
            proof: Bytes(try key.sign(statement + line.token)), name: Bytes(Array("mallory".utf8)),
            endpoint: Bytes(Array(node.endpoint.description.utf8)), clock: 0)
    }

    func invitation(on line: Line) throws -> Control {
        var hello = try hello(on: line)
        (hello.context, hello.timeoutMillis) = (Bytes(), 30_000)
        return Control(hello: hello, entry: Entry(seat: seat))
    }

    func send(_ control: Control, on line: Line) { node.enqueue(control.framed, to: line.id) }

    /// Is invited in properly.
    func join(_ guest: Guest) throws -> Line {
        try guest.group.startAdvertising([:])
        let before = guest.connected.count
        let line = try call(guest)
        send(try invitation(on: line), on: line)
        try room.network.run { line.hasConsent }
        send(Control(consent: Consent()), on: line)
        try room.network.run { guest.connected.count > before }
        room.network.run(for: .milliseconds(20))
        return line
    }

    /// Calls as a member, and waits for the outcome.
    func show(_ voucher: Voucher?, to guest: Guest, alter: (inout Hello) -> Void = { _ in }) throws
        -> Line
    {
        let line = try call(guest)
        var hello = try hello(on: line)
        (hello.soughtKey, hello.soughtSeat) = (
            Bytes(guest.host.identity.key.bytes), guest.group.seat
        )
        alter(&hello)
        send(Control(hello: hello, entry: Entry(seat: seat, voucher: voucher)), on: line)
        try room.network.run { line.hasConsent || line.isOver }
        return line
    }

    /// For a made-up key, valid for as long as the tests run.
    func voucher(for subject: Seat) throws -> Voucher {
        var voucher = Voucher(
            issuer: seat, seat: subject, key: Bytes(room.network.randomness.bytes(32)),
            expiry: 1 << 40, name: Bytes([0x78]))
        voucher.signature = Bytes(try key.sign(voucher.statement(for: service)))
        return voucher
    }

    private func handle(_ event: ConnectionEvent) {
        switch event {
        case .verify(let peer, let question, let verification):
            lines[peer.id]?.token = verification.rawToken
            try? node.answer(question, accepting: true)
        case .connected(let peer, _, _): lines[peer.id]?.isOpen = true
        case .connectionFailed(let peer, _), .disconnected(let peer, _):
            lines[peer.id]?.isOver = true
        case .message(let peer, _, let data) where data.first == 0:
            if let control = try? Control(decoding: data.dropping(1)) {
                lines[peer.id]?.heard.append(control)
            }
        default: break
        }
    }
}
