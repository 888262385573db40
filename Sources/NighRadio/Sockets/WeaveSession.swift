import NighCore
import NighWire

/// Weave: socket packets cut to the size of a GATT write or indication.
///
/// The client sends a request and the server a confirmation, which settle that size. Either ends
/// the session with an error packet.
package final class WeaveSession: SocketSession {
    /// What the smallest ATT MTU allows, up to what every BlueZ takes in one write.
    private static let packetSizes = 20...509
    /// From Google's size, up to four full packets.
    private static let chunkSizes = 512...1920
    private static let version: UInt16 = 1

    // The first byte of a packet. Bits 6 to 4 count the packets of each direction.
    private static let controlFlag: UInt8 = 0x80
    private static let firstFlag: UInt8 = 0x08
    private static let lastFlag: UInt8 = 0x04

    private enum Command: UInt8 { case request, confirm, error }

    private enum State { case awaitingRequest, awaitingConfirm, open, ended, closed }

    package let socket: PacketSocket

    private var state: State
    private var packetSize: Int
    private var control: (command: Command, body: [UInt8])?
    private var sentCount: UInt8 = 0
    private var receivedCount: UInt8 = 0
    private var unsent: ArraySlice<UInt8> = []
    private var isInMessage = false

    /// `valueLimit` is the ATT MTU less 3.
    package init(isClient: Bool, service: ServiceHash, valueLimit: Int) {
        socket = PacketSocket(service: service, isClient: isClient, receipts: .whenBehind)
        packetSize = valueLimit.clamped(to: Self.packetSizes)
        state = isClient ? .awaitingConfirm : .awaitingRequest
        if isClient { send(.request, [Self.version, Self.version, UInt16(packetSize)]) }
    }

    /// Whether a client starts a session with this packet.
    package static func isRequest(_ packet: [UInt8]) -> Bool {
        packet.first.map { $0 & 0x8f == controlFlag | Command.request.rawValue } ?? false
    }

    package var isOpen: Bool { state == .open && socket.isIntroduced }
    package var hasEnded: Bool { state == .ended || socket.hasEnded }
    package var isFlushed: Bool {
        control == nil && (state != .open || unsent.isEmpty && socket.isFlushed)
    }
    package var chunkSize: Int { (4 * packetSize).clamped(to: Self.chunkSizes) }

    package func receive(_ datagram: Bytes) throws(WireError) {
        guard state != .ended, state != .closed else { return }
        var reader = ByteReader(datagram)
        let first = try reader.byte()
        // Before BlueZ 5.76, a subscriber also hears what the server sends to another client.
        if state == .awaitingConfirm, first & Self.controlFlag == 0 { return }
        let isInOrder = first >> 4 & 7 == receivedCount & 7
        receivedCount &+= 1
        // Like Google's engine, this minds the counter only in data packets.
        guard first & Self.controlFlag == 0 else { return try obey(first & 0x0f, &reader) }
        guard state == .open else { throw .missing("handshake") }
        guard isInOrder else { throw .malformed("packet counter") }
        guard (first & Self.firstFlag == 0) == isInMessage else { throw .malformed("first flag") }
        isInMessage = first & Self.lastFlag == 0
        try socket.receive(datagram.dropping(1), endsPacket: !isInMessage)
    }

    package func nextDatagram() -> [UInt8]? {
        if let (command, body) = control.take() {
            return numbered(Self.controlFlag | command.rawValue, body[...])
        }
        guard state == .open else { return nil }
        var flags: UInt8 = 0
        if unsent.isEmpty {
            guard let message = socket.nextPacket() else { return nil }
            unsent = message[...]
            flags = Self.firstFlag
        }
        let body = unsent.prefix(packetSize - 1)
        unsent = body.count < unsent.count ? unsent.dropFirst(body.count) : []
        return numbered(flags | (unsent.isEmpty ? Self.lastFlag : 0), body)
    }

    package func close() {
        guard state != .ended, state != .closed else { return }
        state = .closed
        send(.error, [])
    }

    private func obey(_ code: UInt8, _ reader: inout ByteReader) throws(WireError) {
        switch (state, Command(rawValue: code)) {
        case (_, .error):
            state = .ended
            control = nil
            return
        case (.awaitingRequest, .request):
            let oldest = try reader.bigEndian(UInt16.self)
            let newest = try reader.bigEndian(UInt16.self)
            guard oldest <= Self.version, Self.version <= newest else {
                throw .malformed("version")
            }
            // Zero leaves the size to the server.
            let size = Int(try reader.bigEndian(UInt16.self))
            if size != 0 { try settle(on: min(size, packetSize)) }
            send(.confirm, [Self.version, UInt16(packetSize)])
        case (.awaitingConfirm, .confirm):
            guard try reader.bigEndian(UInt16.self) == Self.version else {
                throw .malformed("version")
            }
            try settle(on: Int(try reader.bigEndian(UInt16.self)))
        default:
            throw .malformed("command")
        }
        state = .open
        // What follows either packet's fields is a whole first message.
        if !reader.isAtEnd { try socket.receive(reader.take(reader.remaining), endsPacket: true) }
    }

    private func settle(on size: Int) throws(WireError) {
        guard size >= Self.packetSizes.lowerBound, size <= packetSize else {
            throw .malformed("packet size")
        }
        packetSize = size
    }

    private func send(_ command: Command, _ fields: [UInt16]) {
        control = (command, fields.flatMap(\.bigEndianBytes))
    }

    private func numbered(_ flags: UInt8, _ body: ArraySlice<UInt8>) -> [UInt8] {
        defer { sentCount &+= 1 }
        return [flags | (sentCount & 7) << 4] + body
    }
}
