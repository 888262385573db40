import Glibc
import NighCore
import Testing

@testable import NighSession

/// The short forms run with every build. Tests/interop/test_session_simulations.py runs the long ones.
@Suite struct ConvergenceTests {
    private static let isLong = getenv("NIGH_TEST_LONG") != nil

    @Test func aCrowdFormsOneMeshAndHearsEveryMessageOnce() throws {
        let (count, messages) = Self.isLong ? (SessionLimits.peers, 100) : (8, 10)
        let room = Room()
        let guests = try (0..<count).map { try room.add("guest \($0)") }
        for guest in guests { try guest.mingle() }
        try room.settle(guests, within: .seconds(5))
        for guest in guests { for number in 0..<messages { try guest.send([UInt8(number)]) } }
        room.network.run(for: .seconds(1))
        #expect(room.openLinkCount == count * (count - 1) / 2)
        for guest in guests {
            let heard = Dictionary(grouping: guest.messages, by: \.peer.id).values
            #expect(heard.count == count - 1 && guest.departures.isEmpty)
            #expect(heard.allSatisfy { $0.map(\.data) == (0..<messages).map { [UInt8($0)] } })
        }
    }

    @Test func ofTwoJoinsThatCrossOnlyOneGetsTheLastPlace() throws {
        let (room, limit) = (Room(), Self.isLong ? SessionLimits.peers : 7)
        let guests = try (0...limit).map { try room.add("guest \($0)") { $0.peerLimit = limit } }
        let (members, rivals) = (Array(guests.dropLast(2)), guests.suffix(2))
        for guest in members.dropFirst() { try room.invite(guest, by: members[0]) }
        try room.settle(members)
        // Each sponsor sees room for one more.
        let ids = try zip(members, rivals).map { try room.find($1, by: $0) }
        for (sponsor, id) in zip(members, ids) {
            try sponsor.group.invite(id, context: [], timeout: .seconds(30))
        }
        room.network.run(for: .seconds(3))
        let loser = try #require(rivals.first { $0.connected.isEmpty })
        #expect(loser.departures.contains(.full))
        try room.settle(guests.filter { $0 !== loser })
        try room.invite(members[5], by: loser)
        let before = loser.departures.count
        try room.network.run { loser.departures.count > before }
        #expect(loser.departures.last == .full)
        let id = try room.find(loser, by: members[5])
        #expect(
            errorCode { try members[5].group.invite(id, context: [], timeout: .seconds(9)) }
                == .exhausted)
    }

    @Test func everyHistorySettles() throws {
        for seed in 1...(Self.isLong ? 1000 : 8) { try History(seed: seed).play() }
    }
}

/// Random joins, leaves, drops, crashes, restarts, partitions and simultaneous invitations.
private final class History {
    private let room: Room
    private let seed: Int
    private var secrets: [String: [UInt8]] = [:]
    private var dropped: [(dropper: Seat, seat: Seat)] = []
    /// Seats that have been in a settled link, and so must find each other again.
    private var bonds: [(Seat, Seat)] = []

    init(seed: Int) {
        self.seed = seed
        room = Room(seed: seed)
    }

    func play() throws {
        room.network.longestDelay = .milliseconds([1, 20, 200][number(0...2)])
        for index in 0..<number(3...7) { try arrive("guest \(index)") }
        room.network.run(for: .seconds(1))
        for _ in 0..<number(8...20) {
            try act()
            room.network.run(for: .milliseconds([0, 3, 50, 500, 3000, 12000][number(0...5)]))
            noteBonds()
        }
        room.heal()
        // Past the peer timeout, so that every silenced link has been noticed.
        room.network.run(for: .seconds(21))
        var calm = 0
        for _ in 0..<200 where calm < 16 {
            room.network.run(for: .seconds(1))
            calm = fault == nil ? calm + 1 : 0
        }
        #expect(calm == 16, "seed \(seed): \(fault ?? "it never stays settled")")
    }

    private func number(_ range: ClosedRange<Int>) -> Int {
        room.network.randomness.number(in: range)
    }

    private func anyone() -> Guest { room.present[number(0...room.present.count - 1)] }

    private func arrive(_ name: String) throws {
        let secret = secrets[name] ?? room.network.randomness.bytes(32)
        if number(0...1) == 0 { secrets[name] = secret }
        let guest = try room.add(name, secret: secret) { $0.reconnectTimeout = .seconds(600) }
        try guest.group.startAdvertising([:])
        try guest.group.startBrowsing()
    }

    private func invite(_ invitee: Guest, by inviter: Guest) {
        guard let id = inviter.listed(invitee) else { return }
        try? inviter.group.invite(id, context: [], timeout: .seconds(10))
    }

    private func act() throws {
        let (guest, other) = (anyone(), anyone())
        switch number(0...13) {
        case 0...2: invite(other, by: guest)
        case 3, 4:
            invite(other, by: guest)
            invite(guest, by: other)
        case 5:
            for inviter in room.present {
                for invitee in room.present { invite(invitee, by: inviter) }
            }
        case 6: guest.group.leave()
        case 7:
            guest.crash(silently: number(0...1) == 0)
            try arrive(guest.name)
        case 8: room.partition(room.present.filter { _ in number(0...1) == 0 })
        case 9: room.heal()
        case 10:
            guard let member = guest.group.connected.last else { return }
            dropped.append((guest.group.seat, member.seat))
            try guest.group.drop(member.contact.id)
        case 11: room.links.last { !$0.link.isClosed && number(0...2) == 0 }?.link.cut()
        case 12: if let id = guest.listed(other) { try? guest.group.cancelInvitation(to: id) }
        default:
            guest.group.stopAdvertising()
            guest.group.stopBrowsing()
        }
    }

    private func noteBonds() {
        for group in room.present.map(\.group) {
            bonds += group.connected.filter { $0.roster != nil }.map { (group.seat, $0.seat) }
        }
    }

    private var fault: String? {
        let guests = room.present
        func list(of guest: Guest) -> Set<String?> {
            Set(guest.connected.values.map(\.identity) + [guest.identity])
        }
        func holder(_ seat: Seat) -> Guest? { guests.first { $0.group.seat == seat } }
        for guest in guests {
            guard guest.connecting.isEmpty else { return "\(guest.name) is still connecting" }
            guard Set(guest.group.connectedPeers.map(\.id)) == Set(guest.connected.keys) else {
                return "the events of \(guest.name) differ from its list"
            }
            let members = guests.filter { list(of: guest).contains($0.identity) }
            guard members.count == list(of: guest).count,
                members.allSatisfy({ list(of: $0) == list(of: guest) })
            else { return "\(guest.name) and one of its members see different lists" }
        }
        guard room.openLinkCount == guests.map(\.connected.count).reduce(0, +) / 2 else {
            return "some pair has more than one link"
        }
        for (dropper, seat) in dropped {
            if let one = holder(dropper), let other = holder(seat), one.sees(other) {
                return "\(other.name) is back with \(one.name), which dropped it"
            }
        }
        for (first, second) in bonds
        where !dropped.contains(where: { [first, second].contains($0.seat) }) {
            if let one = holder(first), let other = holder(second), !one.sees(other) {
                return "\(one.name) and \(other.name) have not found each other again"
            }
        }
        return nil
    }
}
