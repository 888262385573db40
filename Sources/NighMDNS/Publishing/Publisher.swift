import NighCore

/// Publishes one advertisement, with a responder for each link.
package final class Publisher: Machine {
    /// RFC 6762, section 8.1: devices that start together must not probe together.
    private static let probeDelay = 0...250

    private let naming: NearbyNaming
    private let random: Randomness
    private let history = ClaimHistory()
    private var links: [Int: LocalLink] = [:]
    private var responders: [Int: Responder] = [:]
    private var publication: Publication?
    private var owesReport = false

    package init(service: Service, random: Randomness) {
        naming = NearbyNaming(service)
        self.random = random
    }

    package var deadline: Instant? { responders.values.compactMap(\.deadline).min() }

    /// Replaces what was published. `.published` or `.conflict` follows.
    package func publish(_ advertisement: Advertisement, port: UInt16, now: Instant) -> [Action] {
        let instance = naming.instance(of: advertisement.endpoint)
        let goodbyes = publication?.instance.labels == instance.labels ? [] : withdraw()
        // A random host label says nothing of the device, and cannot clash with its own responder.
        let host = publication?.host ?? DomainName("nigh-\(random.bytes(8).hex).local")
        let publication = Publication(
            type: naming.type, instance: instance, host: host, port: port, info: advertisement.info)
        self.publication = publication
        owesReport = true
        let start = now + random.milliseconds(Self.probeDelay)
        for link in links.values {
            if responders[link.index]?.revise(publication, now: now) == nil {
                probe(on: link, at: start)
            }
        }
        return goodbyes + wake(now: now)
    }

    package func withdraw() -> [Action] {
        defer { responders = [:] }
        publication = nil
        owesReport = false
        return responders.values.flatMap(\.goodbye).map(Action.send)
    }

    package func join(_ link: LocalLink, now: Instant) -> [Action] {
        links[link.index] = link
        probe(on: link, at: now + random.milliseconds(Self.probeDelay))
        return []
    }

    package func leave(link: Int) -> [Action] {
        links[link] = nil
        responders[link] = nil
        return outcome()
    }

    package func receive(
        _ message: Message, from source: SocketAddress, isOneShot: Bool, now: Instant
    ) -> [Action] {
        guard !isOneShot else { return [] }
        let packets = responders[source.link]?.receive(message, from: source, now: now) ?? []
        return packets.map(Action.send) + outcome()
    }

    package func wake(now: Instant) -> [Action] {
        let packets = responders.keys.sorted().flatMap { responders[$0]?.wake(now: now) ?? [] }
        return packets.map(Action.send) + outcome()
    }

    private func probe(on link: LocalLink, at start: Instant) {
        guard let publication else { return }
        responders[link.index] = Responder(
            publication, on: link, probingAt: start, history: history, random: random,
            predecessor: responders[link.index])
    }

    private func outcome() -> [Action] {
        if responders.values.contains(where: \.isBeaten) { return withdraw() + [.conflict] }
        guard owesReport, responders.isEmpty || responders.values.contains(where: \.isEstablished)
        else { return [] }
        owesReport = false
        return [.published]
    }
}
