import Foundation
import NighCore
import NighGATT
import NighStorage
import TestSupport
import Testing

@Suite struct RestoreFormatTests {
    /// Format 1, spelled from its description. Every later nigh must read it.
    private let stored = [UInt8](
        hex: """
            0002
            0000180f00001000800000805f9b34fb 00 0000 0000
            0102030405060708090a0b0c0d0e0f10 01 0001 0000 0001
              00002a3800001000800000805f9b34fb 00000002 00000004 0001 0001 01 0001
                0000290100001000800000805f9b34fb 00000003 0000
            0001 0001 0002 6869
              0001 0000180f00001000800000805f9b34fb
              0001 0000180f00001000800000805f9b34fb 0001 63
              0001 ffff 0000
              0001 0064 0001 fc 01 00
            """)

    @Test func theFirstFormatIsReadAndWritten() throws {
        let state = try RestoredState(decoding: stored)
        #expect(state.services.map(\.uuid) == [0x180f, longUUID])
        #expect(state.services.map(\.isPrimary) == [false, true])
        #expect(state.services[1].includedServices == [state.services[0]])
        let characteristic = try #require(state.services[1][0x2a38])
        #expect(characteristic.properties == .read && characteristic.value == [1])
        #expect(characteristic.permissions == .readEncryptionRequired)
        #expect(characteristic.descriptors.map(\.permissions) == [[.readable, .writeable]])
        #expect(
            state.advertisement
                == AdvertisementData(
                    localName: "hi", serviceUUIDs: [0x180f], serviceData: [0x180f: [99]],
                    manufacturerData: [0xffff: []], interval: .milliseconds(100), transmitPower: -4)
        )
        #expect(state.encoded == stored)
    }

    @Test func everyTruncationIsRefused() {
        for length in stored.indices {
            #expect((try? RestoredState(decoding: Array(stored[..<length]))) == nil)
        }
    }

    @Test func aMutationIsRefusedOrGivesAValidState() throws {
        let random = Randomness(seed: 1)
        for _ in 0..<2000 {
            guard let state = try? RestoredState(decoding: random.mutating(stored)) else {
                continue
            }
            #expect(try RestoredState(decoding: state.encoded).encoded == state.encoded)
        }
    }
}

@Suite final class StateFileTests {
    private let root = NSTemporaryDirectory() + "nigh-\(UUID())"
    private var directory: String { root + "/a/b" }
    private var path: String { directory + "/test-x.state" }

    deinit { try? FileManager.default.removeItem(atPath: root) }

    private func file(_ name: String = "x", version: UInt8 = 1) throws -> StateFile {
        try StateFile(directory: directory, name: name, kind: "test", version: version)
    }

    private func mode(_ path: String) throws -> Int? {
        try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? Int
    }

    @Test func itIsPrivateAndReplacedWhole() throws {
        #expect(try file().read() == nil)
        try file().write([1, 2, 3])
        try file().write([10])
        #expect(try file().read() == [10])
        #expect(try (mode(path), mode(directory)) == (0o600, 0o700))
        #expect(try FileManager.default.contentsOfDirectory(atPath: directory) == ["test-x.state"])
        for _ in 0..<2 { try file().remove() }
        #expect(try file().read() == nil)
    }

    @Test func anyNameHasAFileOfItsOwnInTheDirectory() throws {
        let names = ["a", "A", "%41", "../../x", "/", "a\0", String(repeating: "😀", count: 16)]
        for name in names { try file(name).write(Array(name.utf8)) }
        for name in names { #expect(try file(name).read() == Array(name.utf8)) }
        #expect(try FileManager.default.contentsOfDirectory(atPath: directory).count == names.count)
    }

    @Test func damageIsReportedAndLeftAlone() throws {
        try file().write([1, 2, 3])
        let whole = try Data(contentsOf: URL(filePath: path))
        for damaged in whole.indices.map({ whole[..<$0] }) + [whole + [0], whole.dropLast() + [9]] {
            try damaged.write(to: URL(filePath: path))
            #expect(failure { try file().read() }?.message.contains("\(path)\" is damaged") == true)
            // Foundation leaks a buffer when it reads an empty file whole.
            let reader = try #require(FileHandle(forReadingAtPath: path))
            #expect(try reader.readToEnd() ?? Data() == damaged)
        }
    }

    @Test func anotherVersionIsNamed() throws {
        try file(version: 2).write([])
        #expect(failure { try file().read() }?.message.contains("has format 2") == true)
    }

    @Test func aPipeInItsPlaceDoesNotHang() throws {
        try file().prepare()
        try #require(mkfifo(path, 0o600) == 0)
        #expect(failure { try file().read() }?.code == .io)
    }
}
