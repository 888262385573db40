import NighCore
import NighWire

/// One search of a peer's service records for the RFCOMM channels of a UUID: Core specification,
/// volume 3, part B. It does no I/O.
package struct SDPSearch {
    package enum Step: Equatable {
        /// The answer continues: send `request` again.
        case more
        case done(channels: [UInt8])
    }

    private enum Element {
        case number(UInt32)
        case uuid([UInt8])
        case sequence([Element])
        case other
    }

    private static let requestID: UInt8 = 6
    private static let responseID: UInt8 = 7
    private static let protocolListID: UInt8 = 4
    private static let rfcommUUID: [UInt8] = [0, 0, 0, 3] + baseUUID
    private static let baseUUID: [UInt8] = [
        0, 0, 0x10, 0, 0x80, 0, 0, 0x80, 0x5f, 0x9b, 0x34, 0xfb,
    ]
    private static let continuationLimit = 16
    /// A record's protocol list is about 20 bytes, five levels down.
    private static let sizeLimit = 4096
    private static let roundLimit = 128
    private static let depthLimit = 8

    private let uuid: [UInt8]
    private var round: UInt8 = 1
    private var continuation: [UInt8] = []
    private var records: [UInt8] = []

    /// `uuid` has 16 bytes.
    package init(uuid: [UInt8]) { self.uuid = uuid }

    package var request: [UInt8] {
        var body: [UInt8] = [0x35, 17, 0x1c] + uuid
        body += [0xff, 0xff, 0x35, 3, 0x09, 0, Self.protocolListID]
        body += [UInt8(continuation.count)] + continuation
        return [Self.requestID, 0, round, 0, UInt8(body.count)] + body
    }

    package mutating func receive(_ packet: [UInt8]) throws(WireError) -> Step {
        var reader = ByteReader(Bytes(packet))
        guard try reader.byte() == Self.responseID else { throw .malformed("kind") }
        guard try reader.bigEndian(UInt16.self) == round else { throw .malformed("transaction") }
        reader = ByteReader(try reader.take(reader.bigEndian(UInt16.self)))
        records += try reader.take(reader.bigEndian(UInt16.self))
        let state = try reader.take(reader.byte())
        guard records.count <= Self.sizeLimit, state.count <= Self.continuationLimit,
            round < Self.roundLimit
        else { throw .malformed("length") }
        continuation = state.array
        round += 1
        guard continuation.isEmpty else { return .more }
        reader = ByteReader(Bytes(records))
        var channels: [UInt8] = []
        Self.collect(try Self.element(&reader, depth: 0), into: &channels)
        return .done(channels: channels)
    }

    /// Only protocol lists were asked for, so any sequence that starts with RFCOMM's UUID is one.
    private static func collect(_ element: Element, into channels: inout [UInt8]) {
        guard case .sequence(let parts) = element else { return }
        if parts.count >= 2, case .uuid(rfcommUUID) = parts[0], case .number(let number) = parts[1],
            (1...30).contains(number), !channels.contains(UInt8(number))
        {
            channels.append(UInt8(number))
        }
        for part in parts { collect(part, into: &channels) }
    }

    private static func element(_ reader: inout ByteReader, depth: Int) throws(WireError) -> Element
    {
        guard depth <= depthLimit else { throw .malformed("nesting") }
        let header = try reader.byte()
        let (type, sizeIndex) = (header >> 3, header & 7)
        let size: UInt32 =
            switch sizeIndex {
            case 5: UInt32(try reader.byte())
            case 6: UInt32(try reader.bigEndian(UInt16.self))
            case 7: try reader.bigEndian()
            default: type == 0 ? 0 : 1 << sizeIndex
            }
        let body = try reader.take(size)
        switch type {
        case 1 where size <= 4: return .number(body.reduce(0) { $0 << 8 | UInt32($1) })
        case 3 where size <= 4:
            return .uuid(repeatElement(0, count: 4 - body.count) + body.array + baseUUID)
        case 3: return .uuid(body.array)
        case 6, 7:
            var inner = ByteReader(body)
            var parts: [Element] = []
            while !inner.isAtEnd { parts.append(try element(&inner, depth: depth + 1)) }
            return .sequence(parts)
        default: return .other
        }
    }
}

/// The XML from which bluetoothd makes a service record.
package enum SDPRecord {
    /// Windows takes only a name whose length fits a byte.
    private static let nameLimit = 255

    /// The name goes in hex, so that none of it can be read as markup.
    package static func xml(uuid: [UInt8], channel: UInt16, name: String) -> String {
        """
        <?xml version="1.0" encoding="UTF-8" ?>
        <record>
        <attribute id="0x0001"><sequence><uuid value="\(text(of: uuid))"/></sequence></attribute>
        <attribute id="0x0004"><sequence>
        <sequence><uuid value="0x0100"/></sequence>
        <sequence><uuid value="0x0003"/><uint8 value="\(channel)"/></sequence>
        </sequence></attribute>
        <attribute id="0x0005"><sequence><uuid value="0x1002"/></sequence></attribute>
        <attribute id="0x0100">
        <text encoding="hex" value="\(name.utf8.prefix(nameLimit).hex)"/>
        </attribute>
        </record>
        """
    }

    /// A UUID of 16 bytes, as BlueZ prints it.
    package static func text(of uuid: [UInt8]) -> String {
        [0..<4, 4..<6, 6..<8, 8..<10, 10..<16].map { uuid[$0].hex }.joined(separator: "-")
    }
}
