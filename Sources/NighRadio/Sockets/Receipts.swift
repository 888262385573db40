/// Flow control by packet acknowledgements.
///
/// Neither carrier has any that reaches the reader: BlueZ confirms an indication by itself, and
/// an older Linux returns L2CAP credits even for data that it drops from a full socket. So
/// this side acknowledges what has been read, and waits for a peer that acknowledges too.
package enum Receipts {
    /// How many unacknowledged bytes stop the sender, on a slow link.
    package static let window = 32 << 10

    package enum Policy {
        /// As Google's engine does on L2CAP.
        case everyPacket
        /// Not at all until the reader falls behind, and then in bulk. On GATT each one costs a
        /// round trip.
        case whenBehind
    }

    /// What the peer has yet to acknowledge.
    struct Awaited {
        /// Google's newer reader leaves the service hash and the frame's length out of the size.
        private static let uncounted = 7

        var pace = Pace()
        private var bytes = 0
        private var peerAcknowledges = false

        /// A peer cannot acknowledge in the middle of a packet, and a message may take minutes.
        /// So it is sent as much again as has `arrived` of that, or it would hear nothing.
        func allowsSending(arrived: Int) -> Bool {
            !peerAcknowledges || bytes < pace.window + arrived
        }

        mutating func add(_ size: Int) { bytes += size }

        mutating func settle(_ size: Int32) {
            peerAcknowledges = true
            let settled = min(max(Int(size), 0) + Self.uncounted, bytes)
            bytes -= settled
            pace.add(settled)
        }
    }

    /// What this side has yet to acknowledge.
    struct Owed {
        /// Past this many, packets share an acknowledgement.
        private static let limit = 256

        private let policy: Policy
        /// Each packet's size, and how far into the stream it ends.
        private var packets: [(size: Int, end: Int)] = []
        /// Under `whenBehind`: the size of the packets that have been read.
        private var gathered = 0
        private var hasBegun = false

        init(_ policy: Policy) { self.policy = policy }

        mutating func add(_ size: Int, endingAt end: Int) {
            let shared = packets.count >= Self.limit ? packets.removeLast().size : 0
            packets.append((shared + size, end))
        }

        /// The next size to acknowledge, given how much of the stream has been read and how much
        /// waits.
        mutating func next(read: Int, unread: Int) -> Int32? {
            while let packet = packets.first, packet.end <= read {
                packets.removeFirst()
                gathered += packet.size
                if policy == .everyPacket { return take() }
            }
            // The first one tells the peer that waiting for them is worth while.
            return (hasBegun ? gathered >= window / 4 : unread >= window / 2) ? take() : nil
        }

        private mutating func take() -> Int32 {
            let size = Int32(clamping: gathered)
            gathered -= Int(size)
            hasBegun = true
            return size
        }
    }
}
