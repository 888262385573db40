import NighCore
import Testing

@testable import NighSession

@Suite struct DiscoveryTests {
    let room = Room()

    @Test(arguments: ["a", "chat", "abc-txtchat", "4x4", "a-b-c", "fifteen-letters"])
    func goodServiceTypes(type: String) throws {
        #expect(try Service(sessionType: type).id == "nigh.session." + type)
    }

    @Test(arguments: [
        ("", "1 to 15 characters"), ("sixteen-letterss", "1 to 15 characters"),
        ("Chat", "lower-case"), ("my chat", "and has \" \""), ("_chat._tcp", "and has \"_\""),
        ("café", "ASCII"), ("chat\n", "ASCII"), ("a\u{301}", "ASCII"),
        ("123", "at least one letter"),
        ("1-2", "at least one letter"), ("-chat", "begin with a hyphen"),
        ("chat-", "end with a hyphen"), ("a--b", "beside another"),
    ])
    func aBadServiceTypeIsToldItsRule(type: String, rule: String) {
        let error = #expect(throws: NighError.self) { try Service(sessionType: type) }
        #expect(error?.code == .invalidArgument)
        #expect(error?.message.firstRange(of: rule) != nil)
    }

    @Test func namesArriveIntactButCannotDriveATerminal() throws {
        let longest = String(repeating: "猫", count: 21)
        let (ada, bob) = (try room.add(longest), try room.add("b.ob 🎉\u{1b}[2J"))
        try room.introduce(ada, to: bob)
        #expect(bob.group.connectedPeers.map(\.displayName) == [longest])
        #expect(ada.group.connectedPeers.map(\.displayName) == ["b.ob 🎉\u{fffd}[2J"])
        #expect(errorCode { try room.add(longest + "x") } == .tooLarge)
        #expect(errorCode { try room.add("") } == .invalidArgument)
    }

    @Test(arguments: [Medium.lan, .ble]) func discoveryInfoIsWholeOnALANAndCutOnBluetooth(
        medium: Medium
    )
        throws
    {
        let (ada, bob) = (
            try room.add("ada", mediums: [medium]), try room.add("bob", mediums: [.lan, .ble])
        )
        let short = ["k": "", "Größe=": "a=b"]
        let info = short.merging(["long": String(repeating: "x", count: 578)]) { $1 }
        try bob.group.startAdvertising(info)
        try ada.group.startBrowsing()
        try room.network.run { !ada.nearby.isEmpty }
        let first = ada.nearby[0]
        #expect(first.discoveryInfo == (medium == .lan ? info : short))
        #expect(first.isDiscoveryInfoComplete == (medium == .lan))

        try bob.group.startAdvertising(["new": "1"])
        try room.network.run { ada.nearby.map(\.discoveryInfo) == [["new": "1"]] }
        #expect(ada.nearby[0].peer == first.peer && ada.nearby[0].isDiscoveryInfoComplete)
        #expect(
            errorCode { try bob.group.startAdvertising(info.merging(["k": "x"]) { $1 }) }
                == .tooLarge)
        for bad in [["": "x"], ["a": "x\u{0}y"]] {
            #expect(errorCode { try bob.group.startAdvertising(bad) } == .invalidArgument)
        }
    }

    @Test func noAdvertisementTraps() throws {
        let original = try Announcement.visible(
            name: Array("ada".utf8), info: ["a": "b", "cd": "ef"])
        let cuts = original.indices.map {
            Announcement(decoding: Array(original[..<$0]))?.info.count
        }
        #expect(cuts == [nil, nil, nil, nil, nil, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
        for _ in 0..<500 {
            let name = Announcement(decoding: room.network.randomness.mutating(original))?.name
            #expect(name?.count ?? 0 <= SessionLimits.displayName)
        }
    }

    @Test func namesakesStayDistinct() throws {
        let (ada, twins) = (try room.add("ada"), [try room.add("sam"), try room.add("sam")])
        try ada.group.startBrowsing()
        for twin in twins {
            try twin.group.startAdvertising([:])
            room.network.run(for: .seconds(5))
        }
        #expect(Set(ada.nearby.map(\.peer)).count == 2)
        for entry in ada.nearby {
            try ada.group.invite(entry.peer.id, context: [], timeout: .seconds(9))
        }
        try room.settle(twins + [ada])
    }

    @Test func aPeerThatPausesOrIsHeardTwiceHasOneEntry() throws {
        let both: [Medium] = [.lan, .ble]
        let (ada, bob) = (try room.add("ada", mediums: both), try room.add("bob", mediums: both))
        try ada.group.startBrowsing()
        for pause in [1, 60] {
            try bob.group.startAdvertising([:])
            room.network.run(for: .seconds(1))
            #expect(ada.nearby.count == 1)
            bob.group.stopAdvertising()
            room.network.run(for: .seconds(pause))
            #expect(ada.nearby.isEmpty)
        }
    }

    @Test func aKilledPeerThatRestartsLeavesNoStaleTwin() throws {
        let (ada, before) = (try room.add("ada"), try room.add("bob"))
        try before.group.startAdvertising([:])
        try ada.group.startBrowsing()
        room.network.run(for: .seconds(5))
        before.crash(silently: false)
        let after = try room.add("bob")
        try after.group.startAdvertising([:])
        room.network.run(for: .milliseconds(20))
        #expect(ada.nearby.count == 1 && ada.listed(after) != nil)
    }

    @Test func proofOfAKeyRetiresItsOldEntry() throws {
        let secret = room.network.randomness.bytes(32)
        let ada = try room.add("ada", mediums: [.ble])
        let before = try room.add("bob", mediums: [.ble], secret: secret)
        try before.group.startAdvertising([:])
        try ada.mingle()
        try room.settle([ada, before])
        before.crash(silently: true)
        ada.invitesOnSight = false
        let after = try room.add("bob", mediums: [.ble], secret: secret)
        try after.group.startAdvertising([:])
        try room.network.run { ada.nearby.count == 2 }
        try ada.group.invite(#require(ada.listed(after)), context: [], timeout: .seconds(9))
        try room.network.run { after.sees(ada) && ada.connectedCount == 2 }
        #expect(ada.nearby.map(\.peer.id) == [ada.peer(after)] && ada.connected.count == 1)
    }

    @Test func aMediumThatCannotStartIsReported() throws {
        let ada = try room.add("ada", mediums: [.lan, .ble])
        let error = NighError(.unavailable, "no adapter")
        ada.radios[1].startFailure = error
        try ada.group.startAdvertising([:])
        try room.network.run { ada.events == [.cannotAdvertise(.ble, error)] }
        ada.group.stopAdvertising()
        try ada.group.startBrowsing()
        try room.network.run { ada.events.dropFirst() == [.cannotBrowse(.ble, error)] }
        ada.radios[0].startFailure = error
        #expect(errorCode { try ada.group.startAdvertising([:]) } == .unavailable)
    }
}
