import NighCore
import NighCrypto
import NighProtocol
import Testing

@testable import NighSession

/// How far the word of a member, or of a stranger, goes.
@Suite struct TrustTests {
    let room = Room()
    let (ada, bob): (Guest, Guest)
    let mallory: Intruder

    init() throws {
        let guests = try room.group("ada", "bob")
        (ada, bob) = (guests[0], guests[1])
        try ada.group.startAdvertising([:])
        mallory = try Intruder(in: room)
    }

    private func vouch(for key: Key, seat: Seat, at endpoint: String = "", on line: Intruder.Line)
        throws
    {
        var voucher = try mallory.voucher(for: seat)
        (voucher.key, voucher.endpoint) = (Bytes(key.bytes), Bytes(Array(endpoint.utf8)))
        voucher.signature = Bytes(try mallory.key.sign(voucher.statement(for: ada.host.service)))
        mallory.send(Control(news: News(vouchers: [voucher])), on: line)
        room.network.run(for: .milliseconds(20))
    }

    private func dropMallory() throws {
        try ada.group.drop(#require(ada.group.members[mallory.seat]).contact.id)
    }

    @Test func aMemberCannotVouchForASecondSeatOfItsOwn() throws {
        let line = try mallory.join(ada)
        try vouch(for: mallory.key.publicKey, seat: 7, on: line)
        #expect(ada.group.members[7] == nil)
        try dropMallory()
        mallory.seat = 7
        #expect(try mallory.show(nil, to: ada).refusal == .unknown)
    }

    @Test(arguments: [false, true]) func aDropRevokesThePeersUnusedVouchers(hasCalled: Bool) throws
    {
        let (line, friend) = (try mallory.join(ada), try Intruder(in: room))
        try vouch(for: friend.key.publicKey, seat: friend.seat, on: line)
        #expect(ada.group.members[friend.seat] != nil)
        // A call that holds back its consent must not outlast the voucher either.
        let early = hasCalled ? try friend.show(nil, to: ada) : nil
        try dropMallory()
        let call = try early ?? friend.show(nil, to: ada)
        if call.hasConsent { friend.send(Control(consent: Consent()), on: call) }
        room.network.run(for: .seconds(1))
        #expect(call.refusal == .unknown && ada.connectedCount == 2 && ada.connecting.isEmpty)
    }

    @Test func oneWhoseSponsorIsDroppedStaysIfAnotherMemberHasMetIt() throws {
        let (sponsor, joiner) = (try room.add("cy"), try room.add("di"))
        try room.introduce(ada, to: sponsor)
        try room.settle([ada, bob, sponsor])
        for guest in [ada, joiner] { guest.place.takesCalls = false }
        try room.introduce(joiner, to: sponsor)
        try room.network.run { bob.sees(joiner) && joiner.sees(bob) }
        room.network.run(for: .seconds(2))
        #expect(!ada.sees(joiner))
        try ada.drop(sponsor)
        for guest in [ada, joiner] { guest.place.takesCalls = true }
        try room.settle([ada, bob, joiner])
        #expect(joiner.codes.count == 1)
    }

    @Test func aVoucherDoesNotRenameAnotherMember() throws {
        let line = try mallory.join(ada)
        try vouch(for: bob.host.identity.key, seat: 7, at: bob.node.endpoint.description, on: line)
        #expect(ada.group.connectedPeers.map(\.displayName) == ["bob", "mallory"])
    }

    @Test func callersThatKeepTheirCodesOpenMakeTheNextOneSuspect() throws {
        for held in [16, 1] {
            for _ in 0..<held { _ = try mallory.call(ada) }
            _ = try Intruder(in: room).join(ada)
        }
        #expect(ada.codes.map(\.code.isSuspect) == [false, false, true])
    }

    @Test func acceptedInvitationsCannotPileUpBehindTheirCodes() throws {
        ada.codeAnswer = nil
        let crowd = try (0..<SessionLimits.unansweredInvitations + 3).map { _ in
            try Intruder(in: room)
        }
        let lines = try crowd.map { intruder in
            let line = try intruder.call(ada)
            intruder.send(try intruder.invitation(on: line), on: line)
            return line
        }
        room.network.run(for: .milliseconds(20))
        #expect(ada.connecting.count == SessionLimits.unansweredInvitations)
        #expect(lines.count { $0.refusal == .unavailable } == 3)
        withExtendedLifetime(crowd) {}
    }

    @Test func aStrangerCannotEndTheInvitationOfAnother() throws {
        let (cy, di) = (try room.add("cy"), try room.add("di"))
        di.codeAnswer = nil
        try room.invite(cy, by: di)
        try room.network.run { !di.codes.isEmpty }
        let line = try mallory.call(cy)
        mallory.send(try mallory.invitation(on: line), on: line)
        try room.network.run { line.hasConsent }
        mallory.send(Control(refusal: Refusal.dropped.rawValue), on: line)
        try room.network.run { line.isOver }
        room.network.run(for: .milliseconds(20))
        try di.host.answer(di.codes[0].question, accepting: true)
        try room.settle([cy, di])
    }
}
