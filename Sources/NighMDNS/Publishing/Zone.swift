import NighCore

/// What is published on every link.
struct Publication: Equatable {
    let type: DomainName
    let instance: DomainName
    let host: DomainName
    let port: UInt16
    let info: [UInt8]
}

/// The records of a publication on one link.
struct Zone {
    /// RFC 6762 suggests 75 minutes for PTR and TXT, and others would list a dead peer that long.
    static let ttl: UInt32 = 120
    /// Keeps every response within one small packet.
    private static let addressesPerFamily = 4
    /// RFC 6763, section 9.
    private static let serviceTypes = DomainName("_services._dns-sd._udp.local")

    let addresses: [Record]
    /// The records that no other device may have: SRV, TXT and the addresses.
    let unique: [Record]
    /// The names of those: the instance and the host.
    let names: [DomainName]
    private let pointer: Record
    private let service: Record
    private let typeListing: Record
    /// For each of `names`, the record that says what it does not have.
    private let denials: [Record]

    init(_ publication: Publication, on link: LocalLink) {
        let (instance, host) = (publication.instance, publication.host)
        let ipv4 = link.addresses(of: .v4)
        let text = NearbyNaming.text(
            info: publication.info, address: ipv4.count == 1 ? ipv4.first : nil)
        addresses = IPAddress.Family.allCases
            .flatMap { link.addresses(of: $0).prefix(Self.addressesPerFamily) }
            .map { Record(host, .address($0)) }
        service = Record(instance, .service(port: publication.port, host: host))
        unique = [service, Record(instance, .text(text))] + addresses
        names = [instance, host]
        pointer = Record(publication.type, .pointer(instance))
        typeListing = Record(Self.serviceTypes, .pointer(publication.type))
        denials = [
            Record(instance, hasOnly: [.txt, .srv]), Record(host, hasOnly: addresses.map(\.type)),
        ]
    }

    /// What an announcement or a goodbye holds.
    var announced: [Record] { [pointer] + unique }

    func answers(to question: Question) -> [Record] {
        let matches = (announced + [typeListing]).filter {
            $0.name == question.name && (question.type == .any || $0.type == question.type)
        }
        return matches.isEmpty ? denials.filter { $0.name == question.name } : matches
    }

    /// A response with what its receiver would ask for next (RFC 6763, section 12).
    func response(_ answers: [Record], ttl: UInt32 = ttl, flushing: Bool = true) -> Message {
        var extras = answers.contains(pointer) ? unique : []
        if answers.contains(where: { $0 == pointer || $0 == service || addresses.contains($0) }) {
            extras += addresses
            if Set(addresses.map(\.type)).count == 1 { extras += denials.suffix(1) }
        }
        func timed(_ record: Record) -> TimedRecord {
            TimedRecord(record, ttl: ttl, flushesCache: flushing && !record.isShared)
        }
        // A flush would drop the rest of a set that the answers hold only part of, so the extras
        // complete it.
        return Message(
            answering: answers.map(timed),
            adding: extras.distinct().filter { !answers.contains($0) }.map(timed))
    }
}

extension Record {
    /// Whether other devices may have records of this name and type too.
    var isShared: Bool { type == .ptr }
}
