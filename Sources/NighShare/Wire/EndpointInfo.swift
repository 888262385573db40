import NighCore
import NighWire

/// What a receiver advertises, and a sender puts in its request.
struct EndpointInfo: Equatable {
    /// A salt and an encrypted key, which without an account are random.
    static let identityLength = 16

    private static let hiddenFlag: UInt8 = 0x10
    private static let qrRecord: UInt8 = 1

    var type: ShareDeviceType
    var identity: [UInt8]
    /// Nil if it is hidden.
    var name: [UInt8]?
    var qrData: [UInt8]?

    var encoded: [UInt8] {
        var bytes = [type.rawValue << 1 | (name == nil ? Self.hiddenFlag : 0)] + identity
        if let name { bytes += [UInt8(name.count)] + name }
        if let qrData { bytes += [Self.qrRecord, UInt8(qrData.count)] + qrData }
        return bytes
    }
}

extension EndpointInfo {
    init(decoding bytes: [UInt8]) throws(WireError) {
        var reader = ByteReader(Bytes(bytes))
        let first = try reader.byte()
        guard first >> 5 <= 1 else { throw .malformed("version") }
        type = ShareDeviceType(rawValue: first >> 1 & 7) ?? .unknown
        identity = try reader.take(Self.identityLength).array
        // A bare info is nameless, whatever its flag says.
        if first & Self.hiddenFlag == 0, !reader.isAtEnd {
            name = try reader.take(try reader.byte()).array
        }
        while reader.remaining >= 2 {
            let kind = try reader.byte()
            let value = try reader.take(try reader.byte())
            if kind == Self.qrRecord { qrData = value.array }
        }
    }
}

extension ShareDevice {
    /// Nil unless the peer's info is Quick Share's.
    init?(_ peer: Peer, qrKey: QRKey?) {
        guard let info = try? EndpointInfo(decoding: peer.info) else { return nil }
        let scan = info.qrData.flatMap { qrKey?.match($0) }
        self.init(
            peer: peer, name: String(printing: info.name ?? scan?.name ?? []), type: info.type,
            isQRMatched: scan != nil)
    }

    init(nameless peer: Peer) {
        self.init(peer: peer, name: "", type: .unknown, isQRMatched: false)
    }
}

extension Randomness {
    /// The service data that makes an idle phone advertise, and tell its user that someone is
    /// sharing. It is the form that other senders use with phones.
    package func wakeUpBeacon() -> [UInt8] {
        [0xfc, 0x12, 0x8e, 0x01, 0x42] + [UInt8](repeating: 0, count: 9) + bytes(9) + [0]
    }
}
