package struct RecordType: Hashable, Sendable {
    package static let a = RecordType(1)
    package static let ptr = RecordType(12)
    package static let txt = RecordType(16)
    package static let aaaa = RecordType(28)
    package static let srv = RecordType(33)
    package static let nsec = RecordType(47)
    package static let any = RecordType(255)

    package let code: UInt16

    package init(_ code: UInt16) { self.code = code }
}

/// What a record says about its name.
package enum RecordData: Hashable, Sendable {
    case address(IPAddress)
    case pointer(DomainName)
    case service(priority: UInt16 = 0, weight: UInt16 = 0, port: UInt16, host: DomainName)
    case text([[UInt8]])
    case opaque(RecordType, [UInt8])

    package var type: RecordType {
        switch self {
        case .address(let address): address.family == .v4 ? .a : .aaaa
        case .pointer: .ptr
        case .service: .srv
        case .text: .txt
        case .opaque(let type, _): type
        }
    }

    /// The data on the wire, without compression.
    var bytes: [UInt8] {
        switch self {
        case .address(let address): address.bytes
        case .pointer(let name): name.bytes
        case .service(let priority, let weight, let port, let host):
            [priority, weight, port].flatMap(\.bigEndianBytes) + host.bytes
        case .text(let strings): strings.reduce(into: []) { $0.appendCounted($1) }
        case .opaque(_, let bytes): bytes
        }
    }
}

/// One fact, of class IN.
package struct Record: Hashable, Sendable {
    package let name: DomainName
    package let data: RecordData

    package init(_ name: DomainName, _ data: RecordData) {
        self.name = name
        self.data = data
    }

    /// The NSEC record that says `name` has only `types`, all below 256 (RFC 6762, section 6.1).
    init(_ name: DomainName, hasOnly types: [RecordType]) {
        let codes = types.map { Int($0.code) }
        var bitmap = [UInt8](repeating: 0, count: (codes.max() ?? 0) / 8 + 1)
        for code in codes { bitmap[code / 8] |= 0x80 >> (code % 8) }
        var bytes = name.bytes + [0]
        bytes.appendCounted(bitmap)
        self.init(name, .opaque(.nsec, bytes))
    }

    package var type: RecordType { data.type }
}

/// A record as a message carries it.
package struct TimedRecord: Equatable, Sendable {
    package let record: Record
    /// In seconds. 0 is a goodbye.
    package let ttl: UInt32
    /// It replaces older records of its name and type (RFC 6762, section 10.2).
    package let flushesCache: Bool

    package init(_ record: Record, ttl: UInt32, flushesCache: Bool = false) {
        self.record = record
        self.ttl = ttl
        self.flushesCache = flushesCache
    }
}
