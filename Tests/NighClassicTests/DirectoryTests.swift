import NighClassic
import NighCore
import NighRadio
import Testing

private let naming = ClassicNaming(Service(id: "test", hash: Array(0..<32), strategy: .cluster))

private func address(_ number: Int) throws -> BluetoothAddress {
    try #require(BluetoothAddress(bytes: [0, 0, 0, 0, UInt8(number >> 8), UInt8(number & 0xff)]))
}

private func advertisement(_ endpoint: String, _ info: String = "a") throws -> Advertisement {
    Advertisement(endpoint: try #require(EndpointID(endpoint.utf8)), info: Array(info.utf8))
}

extension ClassicDirectory {
    fileprivate mutating func hear(
        _ advertisement: Advertisement, from address: BluetoothAddress, overLE: Bool = false
    ) -> [Change] {
        hear(Sighting(name: naming.name(for: advertisement), isHeardOverLE: overLE), from: address)
    }
}

@Suite struct DirectoryTests {
    @Test func aDeviceIsFollowedThroughItsNames() throws {
        var directory = ClassicDirectory(naming)
        let (device, first) = try (address(1), advertisement("AAAA"))
        let (changed, second) = try (advertisement("AAAA", "b"), advertisement("BBBB"))
        #expect(directory.hear(first, from: device) == [.found(first, at: device)])
        #expect(directory.hear(first, from: device) == [])
        #expect(try directory.hear(changed, from: address(2)) == [])
        #expect(directory.hear(changed, from: device) == [.found(changed, at: device)])
        #expect(
            directory.hear(second, from: device) == [
                .lost(first.endpoint), .found(second, at: device),
            ])
        #expect(directory.hear(.init(name: "my phone"), from: device) == [.lost(second.endpoint)])
    }

    @Test func twoSilentRoundsInARowLoseIt() throws {
        var directory = ClassicDirectory(naming)
        let peer = try advertisement("AAAA")
        _ = try directory.hear(peer, from: address(1))
        let rounds = [false, true, false, false, false].map { heard in
            directory.endRound { _ in heard }
        }
        #expect(rounds == [[], [], [], [.lost(peer.endpoint)], []])
    }

    @Test(arguments: [true, false])
    func aNameThatMayBeStaleCountsOnlyWhileTheDeviceConfirmsIt(isLong: Bool) throws {
        var directory = ClassicDirectory(naming)
        let device = try address(1)
        let peer = try advertisement("AAAA", String(repeating: "a", count: isLong ? 21 : 20))
        #expect(directory.hear(peer, from: device, overLE: !isLong) == [])
        #expect(directory.nextToCheck == device)
        #expect(
            directory.finishCheck(of: device, name: naming.name(for: peer)) == [
                .found(peer, at: device)
            ])
        #expect(directory.nextToCheck == nil)
        for _ in 0..<2 { #expect(directory.endRound { _ in true } == []) }
        #expect(directory.nextToCheck == device)
        #expect(directory.finishCheck(of: device, name: "my phone") == [.lost(peer.endpoint)])
        #expect(directory.hear(peer, from: device, overLE: !isLong) == [])
        #expect(directory.nextToCheck == nil)
    }

    @Test func aCheckCorrectsANameFromTheCacheAndAFailedOneChangesNothing() throws {
        var directory = ClassicDirectory(naming)
        let (device, old, new) = try (address(1), advertisement("AAAA"), advertisement("BBBB"))
        _ = directory.hear(old, from: device)
        #expect(directory.nextToCheck == device)
        #expect(directory.finishCheck(of: device, name: nil) == [])
        #expect(directory.nextToCheck == nil)
        let changes = directory.finishCheck(of: device, name: naming.name(for: new))
        #expect(changes == [.lost(old.endpoint), .found(new, at: device)])
        #expect(directory.hear(old, from: device) == [])
    }

    @Test func aCrowdIsBounded() throws {
        var directory = ClassicDirectory(naming)
        for number in 1000..<2000 {
            _ = try directory.hear(advertisement("\(number)"), from: address(number))
        }
        #expect(directory.forgetAll().count == ClassicDirectory.deviceLimit)
    }

    @Test func onlyAnAdvertisementIsTakenForOne() throws {
        #expect(AdapterSettings.isAdvertisement("I0FCMTL8n14AAAAAAAAABG5pZ2g"))
        for name in ["", "desk", "Intel-NUC-in-the-living-room", "I0FCMTL8n14AAAAAAAAABG5pZw"] {
            #expect(!AdapterSettings.isAdvertisement(name))
        }
    }
}
