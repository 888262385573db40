import Foundation
import Nigh
import NighStorage
import NighSystem
import Testing

/// Quick Share on loopback and a real disk, through the public API.
private final class Sharer: QuickShareDelegate, Sendable {
    struct Record {
        var port: UInt16?
        var offers: [TransferID] = []
        var items: [ShareItemResult] = []
        var results: [ShareResult] = []
    }

    let share: QuickShare
    let folder = FileManager.default.temporaryDirectory.appending(path: UUID().uuidString)
    private let record = Locked(Record())

    var seen: Record { record.withLock { $0 } }
    var tree: [String] {
        ((try? FileManager.default.subpathsOfDirectory(atPath: folder.path)) ?? []).sorted()
    }

    init() throws {
        var options = Options()
        options.mediums = [.lan]
        options.interfaces = ["lo"]
        share = try QuickShare(name: UUID().uuidString, options: options)
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        share.delegate = self
    }

    deinit {
        share.close()
        try? FileManager.default.removeItem(at: folder)
    }

    func path(_ name: String) -> String { folder.appending(path: name).path }

    func write(_ name: String, _ text: String) throws {
        let url = folder.appending(path: name)
        try FileManager.default.createDirectory(
            at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
        try Data(text.utf8).write(to: url)
    }

    /// Runs `meanwhile` between the offer and its acceptance.
    func send(_ contents: [ShareContent], to other: Sharer, meanwhile: () throws -> Void = {})
        async throws
    {
        try other.share.startReceiving()
        try await eventually { other.seen.port != nil }
        try share.send(contents, toAddress: "127.0.0.1:\(other.seen.port ?? 0)")
        try await eventually { !other.seen.offers.isEmpty }
        try meanwhile()
        try other.share.accept(other.seen.offers[0], into: other.folder.path)
        try await eventually { !seen.results.isEmpty && !other.seen.results.isEmpty }
    }

    func quickShare(
        _ share: QuickShare, didStartReceivingAs endpoint: String, on medium: Medium, port: UInt16?
    ) {
        record.withLock { $0.port = port }
    }

    func quickShare(_ share: QuickShare, transfer: ShareTransfer, didReceive pin: ShareVerification)
    {
        if pin.needsAnswer { try? share.confirm(transfer.id) }
    }

    func quickShare(_ share: QuickShare, transfer: ShareTransfer, didReceive offer: ShareOffer) {
        record.withLock { $0.offers.append(transfer.id) }
    }

    func quickShare(
        _ share: QuickShare, transfer: ShareTransfer, didFinishItem result: ShareItemResult
    ) {
        record.withLock { $0.items.append(result) }
    }

    func quickShare(_ share: QuickShare, transfer: ShareTransfer, didFinish result: ShareResult) {
        record.withLock { $0.results.append(result) }
    }
}

@Suite struct QuickShareTests {
    @Test func aFolderArrivesWithoutWhatCannotBeSent() async throws {
        let (alice, bob) = (try Sharer(), try Sharer())
        let files = FileManager.default
        for name in ["trip/a", "trip/day/b", "trip/grows"] { try alice.write(name, name) }
        try alice.write("trip/empty", "")
        try bob.write("trip/a", "older")
        try files.createSymbolicLink(atPath: alice.path("trip/loop"), withDestinationPath: ".")
        mkfifo(alice.path("trip/pipe"), 0o600)
        let time = Date(timeIntervalSince1970: 1_000_000_000)
        try files.setAttributes([.modificationDate: time], ofItemAtPath: alice.path("trip/day/b"))

        try await alice.send(
            [.path(alice.path("trip/day/..")), .path(alice.path("missing")), .text("hi")], to: bob
        ) { try alice.write("trip/grows", "longer than it was") }

        #expect(
            bob.tree == ["trip", "trip/a", "trip/a (2)", "trip/day", "trip/day/b", "trip/empty"])
        #expect(files.contents(atPath: bob.path("trip/a (2)")) == Data("trip/a".utf8))
        let attributes = try files.attributesOfItem(atPath: bob.path("trip/day/b"))
        #expect(attributes[.modificationDate] as? Date == time)
        let failed = alice.seen.items.filter { $0.error != nil }.map(\.item.name)
        #expect(failed == ["loop", "pipe", "missing", "grows"])
        let result = alice.seen.results[0]
        #expect(result.outcome == .partlyDone && result.isConfirmed && result.itemsDone == 4)
        #expect(bob.seen.items.compactMap(\.text) == ["hi"])
    }

    @Test func aLinkInTheDirectoryIsNotFollowed() async throws {
        let (alice, bob) = (try Sharer(), try Sharer())
        try alice.write("x/y", "z")
        try FileManager.default.createSymbolicLink(
            atPath: bob.path("x"), withDestinationPath: alice.folder.path)
        try await alice.send([.path(alice.path("x"))], to: bob)
        #expect(alice.tree == ["x", "x/y"] && bob.tree == ["x"])
        #expect(alice.seen.results[0].outcome == .failed)
    }

    @Test func anAbortedBatchRemovesOnlyTheEmptyFoldersThatItMade() async throws {
        let bob = try Sharer()
        try FileManager.default.createDirectory(
            atPath: bob.path("old"), withIntermediateDirectories: true)
        let loop = try EventLoop()
        let workers = try WorkerPool(loop: loop)
        defer {
            workers.stop()
            loop.stop()
        }
        let destination = try Storage(loop: loop, workers: workers, pool: BufferPool())
            .destination(in: Directory(at: FilePath(bob.folder.path.utf8)))
        let sinks = ["old/new/deep", "kept/empty", "kept"].map { folder in
            destination.sink(
                for: Offer(
                    id: PayloadID(rawValue: 1), kind: .file, wireID: 1, size: 1,
                    modifiedMilliseconds: nil,
                    path: PayloadPath(offeredName: "a".utf8, folder: folder.utf8)))
        }
        loop.sync { for sink in sinks { sink.write(Bytes([1])) } }
        try await eventually { bob.tree.count { $0.hasSuffix(".part") } == 3 }
        let isClosed = Locked(false)
        loop.sync {
            for sink in sinks.dropLast() { sink.abort(NighError(.canceled, "canceled")) }
            sinks[2].finish()
            destination.close { _ in isClosed.withLock { $0 = true } }
        }
        try await eventually { isClosed.withLock { $0 } }
        #expect(bob.tree == ["kept", "kept/a", "old"])
    }

    @Test func aCallWithNothingToSendThrows() throws {
        let alice = try Sharer()
        let batches: [[ShareContent]] = [
            [], [.text("")], [.path("")], [.path("a\0b")], [.path(alice.folder.path)],
            [.text("a", kind: .file)], [.path("/dev/null")], [.text("a"), .path("a", name: "b/c")],
        ]
        for batch in batches {
            let error = #expect(throws: NighError.self) {
                try alice.share.send(batch, toAddress: "127.0.0.1:1")
            }
            #expect(error?.code == .invalidArgument)
        }
    }
}
