import NighCore
import Testing

@testable import NighSession

@Suite struct InvitationTests {
    let room = Room()
    let (ada, bob): (Guest, Guest)

    init() throws { (ada, bob) = (try room.add("ada"), try room.add("bob")) }

    @Test func bothSeeOneCodeAndTheInviteeSeesTheContext() throws {
        let id = try room.find(bob, by: ada)
        #expect(ada.nearby.map(\.peer.identity) == [nil])
        try ada.group.invite(id, context: [1, 2, 3], timeout: .seconds(30))
        try room.settle([ada, bob])
        #expect(bob.invitations.map(\.context) == [[1, 2, 3]])
        #expect(bob.invitations.map(\.peer.displayName) == ["ada"])
        #expect(ada.codes.count == 1 && ada.codes.map(\.code.code) == bob.codes.map(\.code.code))
        #expect(ada.peer(bob) == id && bob.peer(ada) == bob.invitations[0].peer.id)
        #expect(ada.group.state(of: id) == .connected)
    }

    @Test func nobodyIsConnectedUntilBothAcceptTheCode() throws {
        ada.codeAnswer = nil
        try room.invite(bob, by: ada)
        // The invitation's 30 s ended when it was accepted.
        room.network.run(for: .seconds(45))
        #expect(ada.connected.isEmpty && bob.connected.isEmpty && ada.connecting.count == 1)
        try ada.host.answer(ada.codes[0].question, accepting: true)
        try room.settle([ada, bob])
        #expect(
            errorCode { try ada.host.answer(ada.codes[0].question, accepting: false) } == .unknownID
        )
    }

    @Test func aDeclinedInvitationShowsNoCodeAndCanBeRepeated() throws {
        bob.invitationAnswer = false
        try room.invite(bob, by: ada)
        try room.network.run { ada.departures == [.rejected] }
        #expect(ada.codes.isEmpty && bob.codes.isEmpty && bob.endedInvitations.isEmpty)
        bob.invitationAnswer = true
        try room.introduce(ada, to: bob)
    }

    @Test(arguments: [true, false]) func eitherSideCanRejectTheCode(byInviter: Bool) throws {
        let (refuser, other) = byInviter ? (ada, bob) : (bob, ada)
        refuser.codeAnswer = false
        try room.invite(bob, by: ada)
        room.network.run(for: .seconds(10))
        #expect(refuser.departures == [.declined] && other.departures == [.rejected])
        #expect(ada.connectedCount + bob.connectedCount == 0 && room.openLinkCount == 0)
        #expect(ada.host.links.isEmpty && bob.host.links.isEmpty)
    }

    @Test func anUnansweredInvitationTimesOutOnBothSides() throws {
        bob.invitationAnswer = nil
        try room.invite(bob, by: ada, timeout: .seconds(7))
        let start = room.now
        try room.network.run { !ada.departures.isEmpty }
        #expect(ada.departures == [.timedOut] && room.now - start == .seconds(7))
        try room.network.run(within: .seconds(1)) { bob.endedInvitations == [.timedOut] }
        let question = bob.invitations[0].question
        #expect(
            errorCode { try bob.host.answer(invitation: question, joining: bob.group) }
                == .unknownID)
    }

    @Test func aCanceledInvitationIsWithdrawn() throws {
        bob.invitationAnswer = nil
        try room.invite(bob, by: ada)
        try room.network.run { !bob.invitations.isEmpty }
        let id = try #require(ada.listed(bob))
        try ada.group.cancelInvitation(to: id)
        try room.network.run(within: .seconds(1)) { bob.endedInvitations == [.left] }
        #expect(ada.departures == [.closed])
        #expect(errorCode { try ada.group.cancelInvitation(to: id) } == .unknownID)
    }

    @Test func cancelingAtAnyMomentLeavesBothAgreed() throws {
        for step in 0..<30 {
            let room = Room(seed: step)
            let (ada, bob) = (try room.add("ada"), try room.add("bob"))
            try room.invite(bob, by: ada)
            room.network.run(for: .microseconds(500 * step))
            let isCanceled = (try? ada.group.cancelInvitation(to: #require(ada.listed(bob)))) != nil
            room.network.run(for: .seconds(1))
            #expect(ada.sees(bob) == !isCanceled && bob.sees(ada) == !isCanceled)
            #expect(bob.group.members.isEmpty == isCanceled)
        }
    }

    @Test func invitingAnInviterAcceptsIt() throws {
        bob.invitationAnswer = nil
        let id = try room.find(ada, by: bob)
        try room.invite(bob, by: ada)
        try room.network.run { !bob.invitations.isEmpty }
        #expect(bob.invitations[0].peer.id == id)
        try bob.group.invite(id, context: [], timeout: .seconds(30))
        try room.settle([ada, bob])
        #expect(bob.endedInvitations == [nil] && room.links.count == 1)
    }

    @Test func aPeerThatHasGoneInvisibleRefuses() throws {
        let carol = try room.add("carol")
        try room.introduce(bob, to: carol)
        let id = try room.find(bob, by: ada)
        bob.group.stopAdvertising()
        try ada.group.invite(id, context: [], timeout: .seconds(30))
        try room.network.run { ada.departures == [.refused] }
        #expect(bob.invitations.isEmpty)
    }

    @Test func anInvitationCanBeAnsweredWithAnotherSession() throws {
        let (carol, second) = (try room.add("carol"), room.add(alongside: bob))
        try room.introduce(bob, to: carol)
        bob.invitationAnswer = nil
        try room.invite(bob, by: ada)
        try room.network.run { !bob.invitations.isEmpty }
        try bob.host.answer(invitation: bob.invitations[0].question, joining: second.group)
        try room.settle([ada, second])
        room.network.run(for: .seconds(5))
        try room.settle([bob, carol])
        #expect(!second.group.close())
        try room.network.run { ada.departures == [.left] }
        #expect(bob.sees(carol))
    }

    @Test func invitationsByAddressMakeAMeshWithoutMulticast() throws {
        room.blocksMulticast = true
        let carol = try room.add("carol")
        for guest in [bob, carol] {
            try guest.group.startAdvertising([:])
            _ = try ada.group.invite(
                address: "\(guest.place.number)", context: [], timeout: .seconds(30))
        }
        try room.settle([ada, bob, carol])
        #expect(ada.codes.count == 2 && bob.codes.count == 1)
        _ = try ada.group.invite(address: "\(bob.place.number)", context: [], timeout: .seconds(30))
        room.network.run(for: .seconds(5))
        #expect(ada.departures == [.refused] && bob.departures.isEmpty && room.openLinkCount == 3)
    }

    @Test(arguments: [2, 8]) func allInviteEachOtherOnSight(count: Int) throws {
        for seed in 0..<(count == 2 ? 20 : 3) {
            let room = Room(seed: seed)
            room.network.longestDelay = .milliseconds(200)
            let guests = try (0..<count).map { try room.add("guest \($0)") }
            for guest in guests { try guest.mingle() }
            try room.settle(guests)
            room.network.run(for: .seconds(6))
            #expect(room.openLinkCount == count * (count - 1) / 2, "seed \(seed)")
            for guest in guests {
                #expect(guest.connectedCount == count - 1 && guest.departures == [], "seed \(seed)")
                #expect(Set(guest.codes.map(\.peer)).count == guest.codes.count, "seed \(seed)")
            }
            if count == 2 {
                #expect(
                    guests.map { $0.codes.map(\.code.code) }.allSatisfy {
                        $0 == [guests[0].codes[0].code.code]
                    })
            }
        }
    }

    @Test func badArgumentsAreRefused() throws {
        let id = try room.find(bob, by: ada)
        let long = [UInt8](repeating: 0, count: SessionLimits.context + 1)
        #expect(
            errorCode { try ada.group.invite(id, context: long, timeout: .seconds(1)) } == .tooLarge
        )
        #expect(
            errorCode { try ada.group.invite(id, context: [], timeout: .zero) } == .invalidArgument)
        let stranger = PeerID(rawValue: 7)
        #expect(
            errorCode { try ada.group.invite(stranger, context: [], timeout: .seconds(1)) }
                == .unknownID)
        #expect(errorCode { try ada.group.drop(id) } == .notConnected)
        try ada.group.invite(id, context: Array(long.dropLast()), timeout: .seconds(Int64.max))
        try room.settle([ada, bob])
    }
}
