import Foundation
import Nigh
import Testing

@Suite struct StorageTests {
    let content = Data(Array(repeating: (0..<251).map(UInt8.init), count: 3000).joined())
    var files: FileManager { .default }

    @Test func aFileKeepsItsFolderAndTimeAndReplacesNothing() async throws {
        let (sender, receiver) = try await Party.pair()
        let path = try sender.makeFile("a.tar", content)
        let modified = Date(timeIntervalSince1970: 1_600_000_000)
        try files.setAttributes(
            [.modificationDate: modified, .posixPermissions: 0o755], ofItemAtPath: path)
        for _ in 0..<3 { try sender.manager.sendFile(at: path, inFolder: "x/y", to: [sender.peer]) }

        let results = [
            try await receiver.save(0), try await receiver.save(1),
            try await receiver.save(2, as: "mine"),
        ]
        #expect(
            results.map(\.path)
                == ["x/y/a.tar", "x/y/a (2).tar", "mine"].map { receiver.folder.path + "/" + $0 })
        for path in results.compactMap(\.path) {
            let attributes = try files.attributesOfItem(atPath: path)
            #expect(
                files.contents(atPath: path) == content && !files.isExecutableFile(atPath: path))
            #expect(attributes[.modificationDate] as? Date == modified)
        }
    }

    @Test func noLinkIsFollowed() async throws {
        let (sender, receiver) = try await Party.pair()
        let path = try sender.makeFile("target", Data([1]))
        try files.createSymbolicLink(
            atPath: receiver.folder.path + "/way", withDestinationPath: sender.folder.path)
        try files.createSymbolicLink(
            atPath: receiver.folder.path + "/file", withDestinationPath: sender.folder.path + "/new"
        )
        try sender.manager.sendFile(at: path, withName: "new", inFolder: "way", to: [sender.peer])
        try sender.manager.sendFile(at: path, withName: "file", to: [sender.peer])
        #expect(try await receiver.save(0).error?.code == .io)
        #expect(try await receiver.save(1).path == receiver.folder.path + "/file (2)")
        #expect(try files.contentsOfDirectory(atPath: sender.folder.path) == ["target"])
    }

    @Test func aStreamGoesFromPipeToPipeAndLeavesBothBlocking() async throws {
        let (sender, receiver) = try await Party.pair()
        let (input, output) = (Pipe(), Pipe())
        try sender.manager.sendStream(
            from: input.fileHandleForReading.fileDescriptor, to: [sender.peer])
        let arrived = Locked<Data?>(nil)
        Thread.detachNewThread { [content] in
            input.fileHandleForWriting.write(content)
            try? input.fileHandleForWriting.close()
            let data = output.fileHandleForReading.readDataToEndOfFile()
            arrived.withLock { $0 = data }
        }
        let result = try await receiver.take(0) {
            try receiver.manager.receive(
                $0, intoDescriptor: output.fileHandleForWriting.fileDescriptor)
            for end in [input.fileHandleForReading, output.fileHandleForWriting] {
                #expect(fcntl(end.fileDescriptor, F_GETFL) & O_NONBLOCK == 0)
            }
            try output.fileHandleForWriting.close()
        }
        try await receiver.wait { _ in arrived.withLock { $0 != nil } }
        #expect(result.error == nil && arrived.withLock { $0 } == content)
    }

    @Test func oneTerminalCarriesTwoStreamsThatEndApart() async throws {
        let (sender, receiver) = try await Party.pair()
        var (master, slave): (Int32, Int32) = (-1, -1)
        try #require(openpty(&master, &slave, nil, nil, nil) == 0)
        defer { for end in [master, slave] { close(end) } }
        try sender.manager.sendFile(at: sender.makeFile("a", Data([10])), to: [sender.peer])
        try await receiver.wait { $0.offers.count == 1 }

        let first = try receiver.manager.sendStream(from: master, to: [receiver.peer])
        let second = try receiver.manager.sendStream(from: master, to: [receiver.peer])
        try receiver.manager.cancel(first)
        // The terminal echoes the file. A read that then blocked would hold the loop's lock.
        let result = try await receiver.take(0) {
            try receiver.manager.receive($0, intoDescriptor: master)
        }
        try await sender.wait { $0.offers.count == 1 }
        try receiver.manager.cancel(second)
        #expect(result.error == nil && fcntl(master, F_GETFL) & O_NONBLOCK == 0)
    }

    @Test func aFileGoesWholeAndAStreamFromItsPosition() async throws {
        let (sender, receiver) = try await Party.pair()
        let file = try #require(FileHandle(forReadingAtPath: sender.makeFile("a", content)))
        try file.seek(toOffset: 1000)
        try sender.manager.sendFile(from: file.fileDescriptor, withName: "whole", to: [sender.peer])
        #expect(try files.contents(atPath: await receiver.save(0).path ?? "") == content)
        try sender.manager.sendStream(from: file.fileDescriptor, to: [sender.peer])
        try file.close()
        #expect(try files.contents(atPath: await receiver.save(1).path ?? "") == content[1000...])
    }

    @Test func aCanceledTransferLeavesNoFile() async throws {
        let (sender, receiver) = try await Party.pair()
        let zeros = try #require(FileHandle(forReadingAtPath: "/dev/zero"))
        let id = try sender.manager.sendStream(from: zeros.fileDescriptor, to: [sender.peer])
        try await receiver.wait { $0.offers.count == 1 }
        try receiver.manager.receive(
            receiver.seen.offers[0].id, intoDirectory: receiver.folder.path)
        try await receiver.wait { _ in
            (try? files.contentsOfDirectory(atPath: receiver.folder.path).count) == 1
        }
        try sender.manager.cancel(id)
        try await receiver.wait { $0.received.map(\.error?.code) == [.canceled] }
        #expect(try files.contentsOfDirectory(atPath: receiver.folder.path).isEmpty)
    }

    @Test func aSourceThatShrinksFailsOnBothSides() async throws {
        let (sender, receiver) = try await Party.pair()
        let path = try sender.makeFile("sparse", Data())
        #expect(truncate(path, 1 << 30) == 0)
        try sender.manager.sendFile(at: path, to: [sender.peer])
        let discard = try #require(FileHandle(forWritingAtPath: "/dev/null"))
        let result = try await receiver.take(0) {
            #expect(truncate(path, 0) == 0)
            try receiver.manager.receive($0, intoDescriptor: discard.fileDescriptor)
        }
        try await sender.wait { $0.sent.count == 1 }
        #expect(
            result.error?.code == .peerFailed
                && sender.seen.sent[0].error?.message.contains("shrank") == true)
    }

    @Test func aBadDestinationLeavesTheOfferOpen() async throws {
        let (sender, receiver) = try await Party.pair()
        try sender.manager.sendFile(at: sender.makeFile("a", content), to: [sender.peer])
        let result = try await receiver.take(0) { id in
            let manager = receiver.manager
            #expect(throws: NighError.self) { try manager.receive(id, intoDirectory: "/nowhere") }
            #expect(throws: NighError.self) {
                try manager.receive(id, intoDirectory: receiver.folder.path, as: "../a")
            }
            #expect(throws: NighError.self) { try manager.receive(id, intoDescriptor: -1) }
            try manager.receive(id, intoDirectory: receiver.folder.path)
        }
        #expect(result.error == nil && result.done == content.count)
    }

    @Test func whatIsNotARegularFileIsRefusedAtOnce() throws {
        let party = try Party(service: "files")
        let fifo = party.folder.path + "/fifo"
        #expect(mkfifo(fifo, 0o600) == 0)
        let codes = [fifo, party.folder.path, "/nowhere", "", "/proc/version"].map { path in
            #expect(throws: NighError.self) {
                try party.manager.sendFile(at: path, to: [PeerID(rawValue: 1)])
            }?.code
        }
        #expect(
            codes == [.invalidArgument, .invalidArgument, .io, .invalidArgument, .invalidArgument])
    }
}
