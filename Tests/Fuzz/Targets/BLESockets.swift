import NighCore
import NighRadio
import NighWire

private let datagramLimit = 23

/// What a session made of some datagrams.
private struct Reception: Equatable {
    var stream: [UInt8] = []
    var failure: WireError?
    var isOpen = false

    init(_ datagrams: [[UInt8]], by session: any SocketSession) {
        _ = session.exchange()
        for datagram in datagrams where failure == nil {
            do { try session.receive(Bytes(datagram)) } catch { failure = error }
            guard failure == nil else { break }
            session.socket.measureSpeed(now: Instant(nanoseconds: 0) + .milliseconds(stream.count))
            check(session.chunkSize > 0, "no payload fits a chunk")
            _ = session.exchange()
        }
        stream = [UInt8](repeating: 0, count: session.socket.unreadCount)
        _ = stream.withUnsafeMutableBytes(session.socket.read)
        isOpen = session.isOpen
        session.close()
        _ = session.exchange()
    }
}

extension SocketSession {
    /// Writes a frame if it can, and returns all that there is to send.
    fileprivate func exchange() -> [[UInt8]] {
        if isOpen { _ = lengthPrefixed(Array(0..<40)).withUnsafeBytes(socket.write) }
        let datagrams = Array(AnyIterator(nextDatagram))
        check(datagrams.allSatisfy { $0.count <= datagramLimit }, "a datagram is too long")
        return datagrams
    }
}

/// What each of two sessions hears from the other, as the seeds for the variants 0 and 1.
private func conversation(_ makeSession: (Int) -> any SocketSession) throws -> [[UInt8]] {
    let sessions = [makeSession(0), makeSession(1)]
    var heard: [[[UInt8]]] = [[], []]
    for side in [0, 1, 0, 1, 0, 1] {
        for datagram in sessions[1 - side].exchange() {
            try sessions[side].receive(Bytes(datagram))
            heard[side].append(datagram)
        }
    }
    return heard.enumerated().map { Script.seed($0, $1) }
}

/// GATT writes or indications. Data comes only from the peer's packets, and in their order.
struct WeaveTarget: Target {
    private let hash: ServiceHash

    init() throws { hash = ServiceHash(try .share) }

    func seeds() throws -> [[UInt8]] { try conversation(session) }

    func run(_ input: [UInt8]) -> Bool {
        let script = Script(input)
        let stream = Reception(script.steps, by: session(script.variant)).stream
        var unmatched = stream[...]
        for byte in script.steps.flatMap({ $0.dropFirst() }) where byte == unmatched.first {
            unmatched.removeFirst()
        }
        check(unmatched.isEmpty, "the stream has bytes that were not sent")
        return !stream.isEmpty
    }

    private func session(_ variant: Int) -> any SocketSession {
        WeaveSession(isClient: variant & 1 == 1, service: hash, valueLimit: datagramLimit)
    }
}

/// An L2CAP channel. Where its datagrams are cut makes no difference.
struct L2CAPTarget: Target {
    private let hash: ServiceHash

    init() throws { hash = ServiceHash(try .share) }

    func seeds() throws -> [[UInt8]] {
        try conversation(session) + [
            Script.seed(0, [lengthPrefixed([1, 0, 3] + hash.bytes)]),
            Script.seed(2, [lengthPrefixed([21, 0, 1, 9])]),
        ]
    }

    func run(_ input: [UInt8]) -> Bool {
        let script = Script(input)
        let cut = Reception(script.steps, by: session(script.variant))
        let whole = Reception([Array(script.steps.joined())], by: session(script.variant))
        check(cut == whole, "the cuts between datagrams change the outcome")
        return !cut.stream.isEmpty
    }

    private func session(_ variant: Int) -> any SocketSession {
        let roles: [L2CAPSession.Role] = [.server(advertisement: [1]), .client, .reader]
        return L2CAPSession(roles[variant % 3], service: hash, sendMTU: datagramLimit)
    }
}
