import NighCore
import NighWire

/// An L2CAP channel: a stream of records, each after its 32-bit length. They are commands until
/// the server has said `ready`, and socket packets from then on.
package final class L2CAPSession: SocketSession {
    /// The limit of Apple's reader.
    private static let recordLimit = 5 << 20
    private static let commandLengthLimit = 1024
    /// A client asks once for each service that it seeks.
    private static let commandLimit = 16

    package enum Role: Equatable {
        case client
        /// A client that only fetches the advertisement.
        case reader
        case server(advertisement: [UInt8])
    }

    private enum Command: UInt8 {
        case requestAdvertisement = 1
        case doneFetching, requestConnection
        case advertisement = 21
        case serviceNotFound, ready, refused
    }

    private enum State { case negotiating, carrying, ended, closed }

    package let socket: PacketSocket
    /// What a reader was given.
    package private(set) var advertisement: [UInt8]?

    private let role: Role
    private let service: ServiceHash
    private let sendMTU: Int
    private var state = State.negotiating
    private var commandCount = 0
    /// The length that is arriving, and then the command if the record is one.
    private var arriving: [UInt8] = []
    /// What is still to come of the record, once its length is known.
    private var remaining: Int?
    private var unsent: ArraySlice<UInt8> = []

    package init(_ role: Role, service: ServiceHash, sendMTU: Int) {
        self.role = role
        self.service = service
        self.sendMTU = max(sendMTU, 1)
        socket = PacketSocket(service: service, isClient: role == .client, receipts: .everyPacket)
        switch role {
        case .client: send(.requestConnection)
        case .reader: send(.requestAdvertisement, service.bytes)
        case .server: break
        }
    }

    package var isOpen: Bool { state == .carrying && socket.isIntroduced }
    package var hasEnded: Bool { state == .ended || socket.hasEnded }
    package var isFlushed: Bool { unsent.isEmpty && (state != .carrying || socket.isFlushed) }
    package var chunkSize: Int { socket.pacedChunkSize }

    package func receive(_ datagram: Bytes) throws(WireError) {
        var reader = ByteReader(datagram)
        while !reader.isAtEnd, state == .negotiating || state == .carrying {
            guard let wanted = remaining else {
                try readLength(from: &reader)
                continue
            }
            let piece = try reader.take(min(wanted, reader.remaining))
            remaining = piece.count < wanted ? wanted - piece.count : nil
            if state == .carrying {
                try socket.receive(piece, endsPacket: remaining == nil)
                continue
            }
            arriving += piece.array
            guard remaining == nil else { continue }
            try obey(Bytes(arriving))
            arriving = []
        }
    }

    package func nextDatagram() -> [UInt8]? {
        while state == .carrying, unsent.count < sendMTU, let packet = socket.nextPacket() {
            send(record: packet)
        }
        guard !unsent.isEmpty else { return nil }
        defer { unsent = unsent.count > sendMTU ? unsent.dropFirst(sendMTU) : [] }
        return Array(unsent.prefix(sendMTU))
    }

    package func close() {
        state = .closed
        unsent = []
    }

    private func readLength(from reader: inout ByteReader) throws(WireError) {
        arriving += try reader.take(min(4 - arriving.count, reader.remaining)).array
        guard arriving.count == 4 else { return }
        var prefix = ByteReader(Bytes(arriving))
        let length = try prefix.bigEndian(UInt32.self)
        guard length > 0,
            length <= (state == .carrying ? Self.recordLimit : Self.commandLengthLimit)
        else { throw .malformed("record length") }
        remaining = Int(length)
        arriving = []
    }

    private func obey(_ record: Bytes) throws(WireError) {
        var reader = ByteReader(record)
        commandCount += 1
        guard commandCount <= Self.commandLimit, let command = Command(rawValue: try reader.byte())
        else { throw .malformed("command") }
        switch (role, command) {
        case (.server(let advertisement), .requestAdvertisement):
            if try reader.take(reader.bigEndian(UInt16.self)).array == service.bytes {
                send(.advertisement, advertisement)
            } else {
                send(.serviceNotFound)
            }
        case (.server, .doneFetching):
            break
        case (.server, .requestConnection):
            send(.ready)
            state = .carrying
        case (.client, .ready):
            state = .carrying
        case (.reader, .advertisement):
            // Apple's server answers with no data at all.
            if !reader.isAtEnd {
                advertisement = try reader.take(reader.bigEndian(UInt16.self)).array
            }
            fallthrough
        case (.reader, .serviceNotFound):
            send(.doneFetching)
            state = .ended
        case (.client, .refused):
            state = .ended
        case (.server, _), (.client, _), (.reader, _):
            throw .malformed("command")
        }
    }

    private func send(_ command: Command, _ data: [UInt8]? = nil) {
        let body = data.map { UInt16(clamping: $0.count).bigEndianBytes + $0 } ?? []
        send(record: [command.rawValue] + body)
    }

    private func send(record: [UInt8]) {
        var bytes = Array(unsent)
        bytes += UInt32(clamping: record.count).bigEndianBytes
        bytes += record
        unsent = bytes[...]
    }
}
