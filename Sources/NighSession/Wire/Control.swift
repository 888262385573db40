import NighCore
import NighWire

/// The first byte of every message on a link. An unknown one is ignored.
enum MessageKind: UInt8 {
    case control, reliable, unreliable

    func framing(_ body: UnsafeRawBufferPointer) -> Bytes {
        let buffer = Buffer(capacity: 1 + body.count)
        buffer.memory[0] = rawValue
        buffer[1..<1 + body.count].copyMemory(from: body)
        return Bytes(buffer, 0..<1 + body.count)
    }
}

/// The protocol's own message. Its parts take effect in the order of their numbers.
/// docs/session-protocol.md describes each.
struct Control: ProtobufMessage {
    var hello: Hello?
    var entry: Entry?
    var showsCode: Bool?
    var consent: Consent?
    /// A `Refusal`, or one that a later version knows.
    var refusal: Int32?
    var news: News?
    /// The sender's id for a resource that has been given a destination.
    var accepted: UInt64?

    var framed: Bytes { encoded.bytes.withUnsafeBytes(MessageKind.control.framing) }

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: try field.read(into: &hello)
        case 2: try field.read(into: &entry)
        case 3: field.read(into: &showsCode)
        case 4: try field.read(into: &consent)
        case 5: field.read(into: &refusal)
        case 6: try field.read(into: &news)
        case 7: field.read(into: &accepted)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, hello)
        writer.write(2, entry)
        writer.write(3, showsCode)
        writer.write(4, consent)
        writer.write(5, refusal)
        writer.write(6, news)
        writer.write(7, accepted)
    }
}

/// Who the sender is and, from the caller, what it wants: to invite, or to reach a member.
struct Hello: ProtobufMessage {
    static let currentVersion: UInt32 = 1

    /// The caller's highest, or the one that the callee chose.
    var version: UInt32?
    var key: Bytes?
    var proof: Bytes?
    var name: Bytes?
    var endpoint: Bytes?
    /// In milliseconds, from a point of the sender's choosing.
    var clock: UInt64?
    var context: Bytes?
    var timeoutMillis: UInt32?
    var soughtKey: Bytes?
    var soughtSeat: Seat?

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &version)
        case 2: field.read(into: &key)
        case 3: field.read(into: &proof)
        case 4: field.read(into: &name)
        case 5: field.read(into: &endpoint)
        case 6: field.read(into: &clock)
        case 7: field.read(into: &context)
        case 8: field.read(into: &timeoutMillis)
        case 9: field.read(into: &soughtKey)
        case 10: field.read(into: &soughtSeat)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, version)
        writer.write(2, key)
        writer.write(3, proof)
        writer.write(4, name)
        writer.write(5, endpoint)
        writer.write(6, clock)
        writer.write(7, context)
        writer.write(8, timeoutMillis)
        writer.write(9, soughtKey)
        writer.write(10, soughtSeat)
    }
}

/// The session that the sender brings to a link.
struct Entry: ProtobufMessage {
    var seat: Seat?
    /// Its connected members, if the link is an invitation's.
    var companions: Bytes?
    var voucher: Voucher?

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &seat)
        case 2: field.read(into: &companions)
        case 3: try field.read(into: &voucher)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, seat)
        writer.write(2, companions)
        writer.write(3, voucher)
    }
}

/// The sender accepts the receiver as a member.
struct Consent: ProtobufMessage {
    var peerTimeoutMillis: UInt32?
    /// Of the sender's listener, and of its datagrams.
    var port: UInt32?
    /// What datagrams to the sender must begin with, and the key that they must be sealed under.
    var channel: UInt64?
    var datagramKey: Bytes?

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &peerTimeoutMillis)
        case 2: field.read(into: &port)
        case 3: field.read(into: &channel)
        case 4: field.read(into: &datagramKey)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, peerTimeoutMillis)
        writer.write(2, port)
        writer.write(3, channel)
        writer.write(4, datagramKey)
    }
}

/// Why the sender ends a link that it has not taken up.
enum Refusal: Int32 {
    case declined = 1
    case withdrawn
    case timedOut
    case unavailable
    case full
    /// The sender's own call to the receiver goes ahead instead.
    case crossed
    /// Nobody that the sender knows has vouched for the receiver, so far.
    case unknown
    /// The sender has given up the seat that was sought.
    case gone
    /// The receiver's seat was dropped.
    case dropped

    /// As the receiver reports it.
    var departure: Departure {
        switch self {
        case .declined: Departure(.rejected, "the peer declined")
        case .withdrawn: Departure(.left, "the peer gave up before both sides had accepted")
        case .timedOut: Departure(.timedOut, "the invitation or its code had no answer in time")
        case .unavailable, .crossed: Departure(.refused, "the peer takes no invitations just now")
        case .full: .full
        case .unknown: Departure(.refused, "the peer does not know this side as a member")
        case .gone: .left
        case .dropped: .expelled
        }
    }
}

extension Departure {
    static let left = Departure(.left, "the peer left the session")
    static let expelled = Departure(.expelled, "a member dropped this side from the group")
    static let full = Departure(.full, "a group holds at most \(SessionLimits.peers) peers")

    static func violation(_ fault: String) -> Departure {
        Departure(.protocolError, "the peer \(fault)")
    }
}
