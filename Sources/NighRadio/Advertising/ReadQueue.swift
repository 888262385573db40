import NighCore

/// The headers on the air, and when to read the slots behind each.
struct ReadQueue<Device: Hashable> {
    struct Entry {
        var device: Device
        var lastHeard: Instant
        /// When a read may start. Nil once one has succeeded.
        var due: Instant?
        var signal: Int?
        var failures = 0
        /// What that read found.
        var endpoints: [EndpointID] = []
    }

    private(set) var entries: [AdvertisementHeader: Entry] = [:]
    private var inFlight: [AdvertisementHeader: Device] = [:]

    /// When a waiting read could next start.
    var deadline: Instant? { waiting.compactMap(\.value.due).min() }

    /// Returns false if there is no room for it.
    mutating func note(
        _ header: AdvertisementHeader, from device: Device, signal: Int?, now: Instant, due: Instant
    ) -> Bool {
        if entries[header] == nil {
            guard makeRoom(for: device) else { return false }
            entries[header] = Entry(device: device, lastHeard: now, due: due)
        }
        entries[header]?.device = device
        entries[header]?.signal = signal
        entries[header]?.lastHeard = now
        return true
    }

    /// The read to start now, if any. A device with many headers or failures goes last, so that
    /// it cannot keep others waiting.
    mutating func next(now: Instant) -> (header: AdvertisementHeader, device: Device)? {
        let ready = waiting.filter { $0.value.due ?? now <= now }
        guard !ready.isEmpty else { return nil }
        var burdens: [Device: Int] = [:]
        for entry in entries.values { burdens[entry.device, default: 0] += 1 + entry.failures }
        func rank(_ entry: Entry) -> (Int, Instant) {
            (burdens[entry.device] ?? 0, entry.due ?? now)
        }
        guard let (header, entry) = ready.min(by: { rank($0.value) < rank($1.value) }) else {
            return nil
        }
        inFlight[header] = entry.device
        return (header, entry.device)
    }

    /// Ends a read, and returns the header's entry if it is still wanted.
    mutating func finish(_ header: AdvertisementHeader) -> Entry? {
        inFlight.removeValue(forKey: header) == nil ? nil : entries[header]
    }

    mutating func resolve(_ header: AdvertisementHeader, to endpoints: [EndpointID]) {
        entries[header]?.due = nil
        entries[header]?.endpoints = endpoints
    }

    mutating func backOff(_ header: AdvertisementHeader, now: Instant) {
        guard let failures = entries[header]?.failures else { return }
        let delay = TrackerLimits.firstRetry * (1 << min(failures, 16))
        entries[header]?.due = now + min(delay, TrackerLimits.longestRetry)
        entries[header]?.failures = failures + 1
    }

    mutating func removeAll(where isUnwanted: (Entry) -> Bool) {
        for (header, entry) in entries where isUnwanted(entry) { entries[header] = nil }
    }

    private var waiting: [(key: AdvertisementHeader, value: Entry)] {
        guard inFlight.count < TrackerLimits.reads else { return [] }
        return entries.filter { header, entry in
            entry.due != nil && inFlight[header] == nil && !inFlight.values.contains(entry.device)
        }
    }

    /// A device at its limit gives up its own oldest header. Otherwise, one that has led to an
    /// endpoint is never pushed out.
    private mutating func makeRoom(for device: Device) -> Bool {
        var candidates = entries.filter { $0.value.device == device }
        if candidates.count < TrackerLimits.headersPerDevice {
            guard entries.count >= TrackerLimits.advertisements else { return true }
            candidates = entries.filter { $0.value.endpoints.isEmpty }
        }
        let oldest = candidates.filter { inFlight[$0.key] == nil }
            .min { $0.value.lastHeard < $1.value.lastHeard }
        guard let oldest else { return false }
        entries[oldest.key] = nil
        return true
    }
}
