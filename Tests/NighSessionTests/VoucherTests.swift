import NighCore
import NighCrypto
import Testing

@testable import NighSession

@Suite struct VoucherTests {
    let room = Room()
    let (ada, bob): (Guest, Guest)
    let joiner: Intruder
    let voucher: Voucher

    /// Ada has vouched for the joiner, and Bob cannot hear that from her.
    init() throws {
        let guests = try room.group("ada", "bob") { $0.peerTimeout = .seconds(600) }
        (ada, bob) = (guests[0], guests[1])
        try room.link(ada, bob).silence()
        joiner = try Intruder(in: room)
        voucher = try #require(joiner.join(ada).heard.compactMap(\.news?.pass).first)
    }

    @Test func itsHolderGetsInWithoutAQuestion() throws {
        room.network.run(for: SessionLimits.voucherLife - .seconds(1))
        #expect(try joiner.show(nil, to: bob).refusal == .unknown)
        let line = try joiner.show(voucher, to: bob)
        joiner.send(Control(consent: Consent()), on: line)
        try room.network.run { bob.connected.count == 2 }
        #expect(bob.codes.count == 1)
    }

    @Test func anExpiredOneIsRefused() throws {
        room.network.run(for: SessionLimits.voucherLife + .seconds(1))
        #expect(try joiner.show(voucher, to: bob).refusal == .unknown)
        var extended = voucher
        extended.expiry? += 60_000
        #expect(try joiner.show(extended, to: bob).refusal == .unknown)
    }

    @Test func aCopyIsUseless() throws {
        let thief = try Intruder(in: room)
        thief.seat = joiner.seat
        #expect(try thief.show(voucher, to: bob).refusal == .unknown)
        var renamed = voucher
        renamed.key = Bytes(thief.key.publicKey.bytes)
        #expect(try thief.show(renamed, to: bob).refusal == .unknown)
        // Nor does the holder's own proof help, taken from another handshake.
        let stolen = try joiner.hello(on: joiner.call(bob))
        let line = try thief.show(voucher, to: bob) {
            ($0.key, $0.proof) = (stolen.key, stolen.proof)
        }
        #expect(line.isOver && line.heard.isEmpty && bob.group.members.count == 1)
    }

    @Test func itHoldsOnlyInItsGroup() throws {
        let (second, cy) = (room.add(alongside: ada), try room.add("cy"))
        ada.group.stopAdvertising()
        try room.introduce(second, to: cy)
        #expect(try joiner.show(voucher, to: cy).refusal == .unknown)
        var moved = voucher
        moved.issuer = second.group.seat
        #expect(try joiner.show(moved, to: cy).refusal == .unknown)
    }

    @Test func aDropRevokesIt() throws {
        let line = try joiner.show(voucher, to: bob)
        joiner.send(Control(consent: Consent()), on: line)
        try room.network.run { bob.connected.count == 2 }
        try bob.group.drop(#require(bob.group.connectedPeers.last).id)
        #expect(try joiner.show(voucher, to: bob).refusal == .dropped)
        joiner.seat += 1
        #expect(try joiner.show(voucher, to: bob).refusal == .unknown)
    }
}
