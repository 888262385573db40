import NighCore

package enum TrackerLimits {
    /// Of endpoints, of headers and of goodbyes, each.
    package static let advertisements = 256
    /// More than a controller has advertising sets.
    package static let headersPerDevice = 16
    /// Controllers have few connections, which the user's other devices need too.
    package static let reads = 2
    /// Linux reports an unchanged advertisement once in each scan of 10.24 s. One may be missed.
    package static let silence = Duration.seconds(25)

    // As in Google's engine.
    static let firstRetry = Duration.seconds(1)
    static let longestRetry = Duration.seconds(300)
    static let waitForExtended = Duration.seconds(3)
    static let goodbyeMemory = Duration.seconds(60)
}

/// Turns the service data that a scan hears into found and lost endpoints of one service.
///
/// Addresses rotate, so everything is known by its content, and a `Device` is only where it was
/// last heard.
package struct Tracker<Device: Hashable> {
    package struct Sighting: Equatable {
        package var advertisement: BLEAdvertisement
        package var device: Device
    }

    package enum Action: Equatable {
        /// Fetch the device's slots, then call `finishRead`, whatever comes of it.
        case read(AdvertisementHeader, from: Device)
        /// Comes again when the advertisement or the device changes.
        case found(Sighting)
        case heard(EndpointID, signal: Int)
        case lost(EndpointID)
        /// An advertisement was dropped for lack of room. Comes once.
        case crowded
    }

    private struct Entry {
        var sighting: Sighting
        var hash: AdvertisementHash
        var lastHeard: Instant
    }

    private let service: Service
    private let filter: BloomFilter
    private let hearsExtended: Bool
    private let takesFast: Bool
    private var endpoints: [EndpointID: Entry] = [:]
    private var headers = ReadQueue<Device>()
    /// Oldest first. A packet or a read that was under way must not bring these back.
    private var departed: [(hash: AdvertisementHash, until: Instant)] = []
    private var hasBeenCrowded = false

    /// A fast advertisement names no service, so only a discoverer that expects them takes them.
    package init(service: Service, hearsExtended: Bool, takesFast: Bool = false) {
        self.service = service
        self.hearsExtended = hearsExtended
        self.takesFast = takesFast
        filter = BloomFilter(of: [Array(service.id.utf8)])
    }

    package var found: [EndpointID] { Array(endpoints.keys) }
    package var headerCount: Int { headers.entries.count }

    /// When to call `wake`.
    package var deadline: Instant? {
        let heard = endpoints.values.map(\.lastHeard) + headers.entries.values.map(\.lastHeard)
        return [heard.min().map { $0 + TrackerLimits.silence }, headers.deadline].compactMap { $0 }
            .min()
    }

    /// What does not parse is dropped.
    package mutating func hear(_ data: [UInt8], from device: Device, signal: Int?, now: Instant)
        -> [Action]
    {
        if let goodbye = try? Goodbye(decoding: data) {
            return goodbye.hashes.flatMap { depart($0, now: now) }
        }
        if let advertisement = try? BLEAdvertisement(decoding: data) {
            guard isOurs(advertisement) else { return [] }
            let sighting = Sighting(advertisement: advertisement, device: device)
            return record(sighting, hash: AdvertisementHash(of: data), signal: signal, now: now)
        }
        guard let header = try? AdvertisementHeader(decoding: data), header.slotCount > 0,
            header.services.mayInclude(filter), !hasDeparted(header.hash, now: now)
        else { return [] }
        let delay = hearsExtended && header.hasExtended ? TrackerLimits.waitForExtended : .zero
        guard headers.note(header, from: device, signal: signal, now: now, due: now + delay) else {
            return crowd()
        }
        if let known = endpoints.first(where: { $0.value.hash == header.hash }) {
            headers.resolve(header, to: [known.key])
        }
        let known = headers.entries[header]?.endpoints ?? []
        return known.flatMap { refresh($0, from: device, signal: signal, now: now) }
            + startReads(now: now)
    }

    /// `slots` is empty if the read failed.
    package mutating func finishRead(of header: AdvertisementHeader, slots: [[UInt8]], now: Instant)
        -> [Action]
    {
        guard let entry = headers.finish(header), entry.due != nil else {
            return startReads(now: now)
        }
        var candidates = slots.compactMap { slot in
            (try? BLEAdvertisement(decoding: slot)).map { ($0, hash: AdvertisementHash(of: slot)) }
        }.filter { $0.0.endpoint.service == ServiceHash(service) }
        // Programs that share an adapter share its slots, but each has a header of its own.
        if let own = candidates.first(where: { $0.hash == header.hash }) { candidates = [own] }
        guard !candidates.isEmpty else {
            headers.backOff(header, now: now)
            return startReads(now: now)
        }
        var actions: [Action] = []
        var found: [EndpointID] = []
        for (var advertisement, hash) in candidates.prefix(Int(header.slotCount))
        where isOurs(advertisement) {
            advertisement.psm = advertisement.psm ?? header.psm
            let sighting = Sighting(advertisement: advertisement, device: entry.device)
            actions += record(sighting, hash: hash, signal: entry.signal, now: now)
            found.append(advertisement.id)
        }
        if found.allSatisfy({ endpoints[$0] != nil }) {
            headers.resolve(header, to: found)
        } else {
            headers.backOff(header, now: now)
        }
        return actions + startReads(now: now)
    }

    package mutating func wake(now: Instant) -> [Action] {
        func isSilent(since instant: Instant) -> Bool { instant + TrackerLimits.silence <= now }
        headers.removeAll { isSilent(since: $0.lastHeard) }
        let silent = endpoints.filter { isSilent(since: $0.value.lastHeard) }
        return silent.keys.map { lose($0) } + startReads(now: now)
    }

    private func isOurs(_ advertisement: BLEAdvertisement) -> Bool {
        advertisement.endpoint.strategy == service.strategy
            && advertisement.endpoint.service.map { $0 == ServiceHash(service) } ?? takesFast
    }

    private func hasDeparted(_ hash: AdvertisementHash, now: Instant) -> Bool {
        departed.contains { $0.hash == hash && now < $0.until }
    }

    private mutating func record(
        _ heard: Sighting, hash: AdvertisementHash, signal: Int?, now: Instant
    )
        -> [Action]
    {
        guard !hasDeparted(hash, now: now) else { return [] }
        let id = heard.advertisement.id
        let known = endpoints[id]?.sighting
        guard known != nil || endpoints.count < TrackerLimits.advertisements else { return crowd() }
        var sighting = heard
        // One device may send two forms, and only the longer has room for the PSM.
        if let known, known.advertisement.token == heard.advertisement.token {
            sighting.advertisement.psm = heard.advertisement.psm ?? known.advertisement.psm
        }
        endpoints[id] = Entry(sighting: sighting, hash: hash, lastHeard: now)
        for header in headers.entries.keys where header.hash == hash {
            headers.resolve(header, to: [id])
        }
        return (sighting == known ? [] : [.found(sighting)]) + Self.report(signal, of: id)
    }

    private mutating func refresh(_ id: EndpointID, from device: Device, signal: Int?, now: Instant)
        -> [Action]
    {
        guard var entry = endpoints[id] else { return [] }
        let hasMoved = entry.sighting.device != device
        entry.sighting.device = device
        entry.lastHeard = now
        endpoints[id] = entry
        return (hasMoved ? [.found(entry.sighting)] : []) + Self.report(signal, of: id)
    }

    private static func report(_ signal: Int?, of id: EndpointID) -> [Action] {
        signal.map { [.heard(id, signal: $0)] } ?? []
    }

    private mutating func depart(_ hash: AdvertisementHash, now: Instant) -> [Action] {
        let leaving = endpoints.filter { $0.value.hash == hash }.keys
        guard !leaving.isEmpty else { return [] }
        if departed.count >= TrackerLimits.advertisements { departed.removeFirst() }
        departed.append((hash, now + TrackerLimits.goodbyeMemory))
        return leaving.map { lose($0) }
    }

    private mutating func lose(_ id: EndpointID) -> Action {
        endpoints[id] = nil
        // If its header returns, the slots are read again.
        headers.removeAll { $0.endpoints.contains(id) }
        return .lost(id)
    }

    private mutating func startReads(now: Instant) -> [Action] {
        var actions: [Action] = []
        while let (header, device) = headers.next(now: now) {
            actions.append(.read(header, from: device))
        }
        return actions
    }

    private mutating func crowd() -> [Action] {
        defer { hasBeenCrowded = true }
        return hasBeenCrowded ? [] : [.crowded]
    }
}

extension BLEAdvertisement {
    package var id: EndpointID { endpoint.advertisement.endpoint }
}
