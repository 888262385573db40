import NighCore
import NighWire

/// What members tell each other about the group.
struct News: ProtobufMessage {
    /// The seats that the sender is connected to: all of them, or absent if they have not changed.
    var roster: Bytes?
    var rank: UInt32?
    var endpoint: Bytes?
    var dropped: Bytes?
    /// The seats whose vouchers the sender asks for.
    var wanted: Bytes?
    var vouchers: [Voucher] = []
    /// The receiver's own, for it to show to the subjects of `vouchers`.
    var pass: Voucher?

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &roster)
        case 2: field.read(into: &rank)
        case 3: field.read(into: &endpoint)
        case 4: field.read(into: &dropped)
        case 5: field.read(into: &wanted)
        case 6:
            guard vouchers.count < SessionLimits.links else { throw .malformed("voucher list") }
            try field.append(to: &vouchers)
        case 7: try field.read(into: &pass)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, roster)
        writer.write(2, rank)
        writer.write(3, endpoint)
        writer.write(4, dropped)
        writer.write(5, wanted)
        for voucher in vouchers { writer.write(6, voucher) }
        writer.write(7, pass)
    }
}

/// A member's signed word that a key holds a seat in its group.
///
/// The issuer's seat names the group: a seat is in one group, however many it has merged with.
struct Voucher: ProtobufMessage {
    var issuer: Seat?
    var seat: Seat?
    var key: Bytes?
    /// On the issuer's clock, since devices need not agree on the time.
    var expiry: UInt64?
    var signature: Bytes?
    // These only help to show and find the subject until it speaks for itself, and are not signed.
    var name: Bytes?
    var endpoint: Bytes?
    var ip: Bytes?
    var port: UInt32?

    /// What the signature covers.
    func statement(for service: Service) -> [UInt8] {
        let numbers = Bytes(packing: [issuer ?? 0, seat ?? 0, expiry ?? 0]).array
        return Array("nigh session voucher 1".utf8) + service.hash + numbers + (key?.array ?? [])
    }

    /// A copy of what is signed, which keeps no read buffer alive.
    var pass: Voucher {
        Voucher(
            issuer: issuer, seat: seat, key: key.map { Bytes($0.taking(64).array) }, expiry: expiry,
            signature: signature.map { Bytes($0.taking(128).array) })
    }

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &issuer)
        case 2: field.read(into: &seat)
        case 3: field.read(into: &key)
        case 4: field.read(into: &expiry)
        case 5: field.read(into: &signature)
        case 6: field.read(into: &name)
        case 7: field.read(into: &endpoint)
        case 8: field.read(into: &ip)
        case 9: field.read(into: &port)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, issuer)
        writer.write(2, seat)
        writer.write(3, key)
        writer.write(4, expiry)
        writer.write(5, signature)
        writer.write(6, name)
        writer.write(7, endpoint)
        writer.write(8, ip)
        writer.write(9, port)
    }
}
