import NighCore
import NighWire

extension Message {
    /// Leaves out questions and records of other classes, such as EDNS options.
    package init(parsing packet: Bytes) throws(WireError) {
        guard packet.count <= Self.sizeLimit else { throw .malformed("length") }
        var reader = MessageReader(packet: packet, rest: ByteReader(packet))
        self = try reader.message()
    }
}

private struct MessageReader {
    /// Real names take two or three.
    private static let hopLimit = 16

    let packet: Bytes
    var rest: ByteReader

    mutating func message() throws(WireError) -> Message {
        var message = Message(asking: [])
        message.id = try word()
        let flags = try word()
        guard flags & Wire.opcodeAndResult == 0 else { throw .malformed("opcode or result") }
        message.isResponse = flags & Wire.response != 0
        message.isTruncated = flags & Wire.truncated != 0
        let counts = try (word(), word(), word(), word())
        for _ in 0..<counts.0 {
            if let question = try question() { message.questions.append(question) }
        }
        message.answers = try records(counts.1)
        message.authorities = try records(counts.2)
        message.additionals = try records(counts.3)
        return message
    }

    private mutating func word() throws(WireError) -> UInt16 { try rest.bigEndian() }

    private mutating func question() throws(WireError) -> Question? {
        let (name, type, kind) = try (name(), RecordType(word()), word())
        guard [Wire.internetClass, Wire.anyClass].contains(kind & ~Wire.classFlag) else {
            return nil
        }
        return Question(name, type, prefersUnicast: kind & Wire.classFlag != 0)
    }

    private mutating func records(_ count: UInt16) throws(WireError) -> [TimedRecord] {
        var records: [TimedRecord] = []
        for _ in 0..<count {
            let (name, type, kind) = try (name(), RecordType(word()), word())
            let ttl: UInt32 = try rest.bigEndian()
            var body = try MessageReader(packet: packet, rest: ByteReader(rest.take(word())))
            guard kind & ~Wire.classFlag == Wire.internetClass else { continue }
            let record = Record(name, try body.data(of: type))
            guard body.rest.isAtEnd else { throw .malformed("record length") }
            records.append(TimedRecord(record, ttl: ttl, flushesCache: kind & Wire.classFlag != 0))
        }
        return records
    }

    private mutating func data(of type: RecordType) throws(WireError) -> RecordData {
        switch type {
        case .a, .aaaa:
            guard let address = IPAddress(try rest.take(type == .a ? 4 : 16).array) else {
                throw .malformed("address")
            }
            return .address(address)
        case .ptr:
            return .pointer(try name())
        case .srv:
            return try .service(priority: word(), weight: word(), port: word(), host: name())
        case .txt:
            var strings: [[UInt8]] = []
            while !rest.isAtEnd { strings.append(try rest.take(rest.byte()).array) }
            return .text(strings)
        default:
            return .opaque(type, try rest.take(rest.remaining).array)
        }
    }

    private mutating func name() throws(WireError) -> DomainName {
        var labels: [[UInt8]] = []
        var length = 1
        var target = try Self.read(&rest, into: &labels, length: &length)
        for _ in 0..<Self.hopLimit {
            guard let offset = target else { break }
            var earlier = ByteReader(packet.dropping(offset))
            target = try Self.read(&earlier, into: &labels, length: &length)
        }
        guard target == nil else { throw .malformed("name compression") }
        return DomainName(labels: labels)
    }

    /// Reads up to the end of the name, or up to a pointer, whose target it returns.
    private static func read(
        _ reader: inout ByteReader, into labels: inout [[UInt8]], length: inout Int
    ) throws(WireError) -> Int? {
        while case let count = try reader.byte(), count != 0 {
            let high = UInt16(count) << 8
            if high >= Wire.pointerTag {
                return Int(high & ~Wire.pointerTag) | Int(try reader.byte())
            }
            length += Int(count) + 1
            guard count <= DomainName.labelLimit, length <= DomainName.lengthLimit else {
                throw .malformed("name")
            }
            labels.append(try reader.take(count).array)
        }
        return nil
    }
}
