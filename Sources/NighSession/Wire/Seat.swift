import NighCore

/// One stay of one peer in a group. It is drawn at random, and never returns once it has ended.
typealias Seat = UInt64

extension Bytes {
    /// Eight big-endian bytes for each.
    init(packing numbers: [UInt64]) {
        self = numbers.map(\.bigEndian).withUnsafeBytes(Bytes.init(copying:))
    }

    func seats(atMost limit: Int) throws(Departure) -> [Seat] {
        guard count % 8 == 0, count / 8 <= limit else {
            throw .violation("sent a malformed or overlong list of members")
        }
        return withUnsafeBytes { bytes in
            (0..<count / 8).map {
                Seat(bigEndian: bytes.loadUnaligned(fromByteOffset: 8 * $0, as: Seat.self))
            }
        }
    }

    /// An endpoint ID as `Peer.endpoint` spells it, which takes three characters a byte at most.
    var endpoint: String { String(decoding: taking(3 * EndpointID.length), as: UTF8.self) }
}
