import NighCore

/// The instances of one service that were heard on one link.
struct Cache {
    static let instanceLimit = 512

    /// An instance that appeared, changed or went.
    struct Change {
        let name: DomainName
        let old: Sighting?
        let new: Sighting?
    }

    private let naming: NearbyNaming
    private let random: Randomness
    private var instances: [DomainName: CachedInstance] = [:]
    /// Lower bounds, so that a packet need not visit every lease.
    private(set) var nextExpiry: Instant?
    private(set) var nextQuery: Instant?
    /// Whether an instance was ever turned away.
    private(set) var hasOverflowed = false

    init(naming: NearbyNaming, random: Randomness) {
        self.naming = naming
        self.random = random
    }

    var sightings: [(name: DomainName, sighting: Sighting)] {
        instances.compactMap { name, instance in instance.sighting.map { (name, $0) } }
    }

    func knownAnswers(now: Instant) -> [TimedRecord] {
        instances.values.compactMap { $0.knownAnswer(now: now) }
    }

    mutating func store(_ records: [TimedRecord], isOneShot: Bool, on link: LocalLink, now: Instant)
        -> [Change]
    {
        var touched: [DomainName] = []
        var mayEvict = true
        for timed in records {
            guard let name = instanceName(in: timed.record) else { continue }
            if instances[name] == nil, timed.ttl > 0, let endpoint = naming.endpoint(of: name) {
                // Once a packet, unresolved instances make room. A listed peer never has to.
                if instances.count >= Self.instanceLimit, mayEvict {
                    instances = instances.filter { $1.sighting != nil || touched.contains($0) }
                    mayEvict = false
                }
                guard instances.count < Self.instanceLimit else {
                    hasOverflowed = true
                    continue
                }
                instances[name] = CachedInstance(name, endpoint: endpoint)
            }
            instances[name]?.store(timed, isOneShot: isOneShot, now: now, random: random)
            touched.append(name)
        }
        let addresses = Dictionary(grouping: records.filter(\.record.isAddress), by: \.record.name)
        for (name, host) in addresses.isEmpty ? [] : instances.map({ ($0, $1.host) }) {
            guard let records = host.flatMap({ addresses[$0] }) else { continue }
            for timed in records.prefix(CachedInstance.addressLimit) {
                instances[name]?.store(timed, isOneShot: isOneShot, now: now, random: random)
            }
            touched.append(name)
        }
        return touched.distinct().compactMap { review($0, on: link, now: now) }
    }

    /// Drops what has expired or, if `all`, also weighs every instance against `link` anew.
    mutating func review(all: Bool = false, on link: LocalLink, now: Instant) -> [Change] {
        guard all || nextExpiry.map({ $0 <= now }) == true else { return [] }
        let due = instances.filter { all || $1.nextExpiry.map { $0 <= now } == true }.keys
        let changes = due.compactMap { review($0, on: link, now: now) }
        nextExpiry = instances.values.compactMap(\.nextExpiry).min()
        nextQuery = instances.values.compactMap(\.nextQuery).min()
        return changes
    }

    mutating func doubt(now: Instant, where isDoubtful: (DomainName, Sighting) -> Bool) {
        for (name, sighting) in sightings where isDoubtful(name, sighting) {
            instances[name]?.doubt(now: now)
            noteDeadlines(of: name)
        }
    }

    /// The due questions of at most `limit` instances, listed peers first.
    mutating func takeQuestions(forAtMost limit: Int, now: Instant) -> [Question] {
        let due = instances.values.filter { $0.nextQuery.map { $0 <= now } == true }
        let names = (due.filter { $0.sighting != nil } + due.filter { $0.sighting == nil })
            .prefix(limit).map(\.name)
        let type = naming.type
        let questions = names.flatMap { instances[$0]?.takeQuestions(type: type, now: now) ?? [] }
        nextQuery = instances.values.compactMap(\.nextQuery).min()
        return questions.distinct()
    }

    private func instanceName(in record: Record) -> DomainName? {
        let name: DomainName? =
            switch record.data {
            case .pointer(let target): record.name == naming.type ? target : nil
            case .service, .text: record.name
            case .address, .opaque: nil
            }
        return name?.label(under: naming.type) == nil ? nil : name
    }

    private mutating func review(_ name: DomainName, on link: LocalLink, now: Instant) -> Change? {
        let old = instances[name]?.sighting
        if instances[name]?.review(on: link, now: now) == false { instances[name] = nil }
        noteDeadlines(of: name)
        let new = instances[name]?.sighting
        return old == new ? nil : Change(name: name, old: old, new: new)
    }

    private mutating func noteDeadlines(of name: DomainName) {
        nextExpiry = earliest(nextExpiry, instances[name]?.nextExpiry)
        nextQuery = earliest(nextQuery, instances[name]?.nextQuery)
    }
}
