import NighCore
import Testing

@testable import NighSession

/// Sessions on the simulated network, which here can also be partitioned and carries datagrams.
final class Room {
    let network: Simulation
    private(set) var guests: [Guest] = []
    var radios: [Radio] = []
    /// Each link's calling end, and the two devices.
    var links: [(link: SimulatedLink, from: Place, to: Place)] = []
    var datagramLossPercent = 0
    var datagrams: [(bytes: Bytes, to: Place)] = []
    var blocksMulticast = false
    private var placeCount = 0

    var now: Instant { network.now }
    var present: [Guest] { guests.filter { !$0.place.isDead } }
    var openLinkCount: Int {
        links.count { !$0.link.isClosed && $0.link.other?.isClosed == false }
    }

    init(seed: Int = 1) { network = Simulation(seed: seed) }

    deinit {
        for guest in guests { guest.crash(silently: true) }
        for radio in radios { radio.observer = nil }
        for entry in links { entry.link.other?.close() }
    }

    func makePlace() -> Place {
        placeCount += 1
        return Place(number: placeCount, in: self)
    }

    func add(
        _ name: String, mediums: [Medium] = [.lan], secret: [UInt8]? = nil,
        configure: (inout SessionSettings) -> Void = { _ in }
    ) throws -> Guest {
        var settings = SessionSettings()
        configure(&settings)
        let guest = try Guest(
            name, in: self, mediums: mediums, secret: secret ?? network.randomness.bytes(32),
            settings: settings)
        guests.append(guest)
        return guest
    }

    func add(alongside other: Guest) -> Guest {
        guests.append(Guest(alongside: other))
        return guests[guests.count - 1]
    }

    /// A full mesh whose first member has invited the others. None advertises or browses any more.
    func group(
        _ names: String..., mediums: [Medium] = [.lan],
        configure: (inout SessionSettings) -> Void = { _ in }
    ) throws -> [Guest] {
        let members = try names.map { try add($0, mediums: mediums, configure: configure) }
        for member in members.dropFirst() { try introduce(members[0], to: member) }
        try settle(members)
        return members
    }

    /// Leaves `invitee` visible and listed by `inviter`, which no longer browses.
    @discardableResult
    func find(_ invitee: Guest, by inviter: Guest) throws -> PeerID {
        try invitee.group.startAdvertising([:])
        try inviter.group.startBrowsing()
        try network.run { inviter.listed(invitee) != nil }
        inviter.group.stopBrowsing()
        return try #require(inviter.listed(invitee))
    }

    func invite(_ invitee: Guest, by inviter: Guest, timeout: Duration = .seconds(30)) throws {
        try inviter.group.invite(find(invitee, by: inviter), context: [], timeout: timeout)
    }

    func introduce(_ inviter: Guest, to invitee: Guest) throws {
        try invite(invitee, by: inviter)
        try network.run { inviter.sees(invitee) && invitee.sees(inviter) }
        invitee.group.stopAdvertising()
    }

    /// Runs until each of `members` is connected to all the others, and to nobody else.
    func settle(
        _ members: [Guest], within limit: Duration = .seconds(60),
        sourceLocation: SourceLocation = #_sourceLocation
    ) throws {
        try network.run(within: limit, sourceLocation: sourceLocation) {
            members.allSatisfy { $0.connected.count == members.count - 1 }
                && members.allSatisfy { one in members.allSatisfy { $0 === one || one.sees($0) } }
        }
    }

    /// Cuts `guests` off from the rest, without a word.
    func partition(_ guests: [Guest]) {
        for guest in guests { guest.place.side = 1 }
        silenceLinks()
    }

    func silenceLinks() {
        for entry in links where !entry.from.reaches(entry.to) { entry.link.silence() }
    }

    func heal() {
        for guest in guests { guest.place.side = 0 }
        for radio in radios { radio.listen() }
    }

    func link(_ first: Guest, _ second: Guest) throws -> SimulatedLink {
        let ends = [first.place.number, second.place.number]
        return try #require(
            links.last {
                ends.contains($0.from.number) && ends.contains($0.to.number) && !$0.link.isClosed
            }
        ).link
    }
}
