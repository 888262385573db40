import NighCore
import NighWire
import Testing

@testable import NighProtocol
@testable import NighShare

private let greeting: [ShareFrame] = [.keyEncryption(KeyEncryption()), .keyResult(.unable)]

/// A file of four bytes as payload 1, and a text of four as payload 2.
private var sampleIntroduction: Bytes {
    var introduction = Introduction.ordinary
    introduction.files = [
        FileMetadata(
            name: Bytes(Array("a.txt".utf8)), payloadID: 1, size: 4,
            folder: Bytes(Array("b/c".utf8)))
    ]
    introduction.texts = [TextMetadata(title: Bytes([0x78]), payloadID: 2, size: 4)]
    return introduction.encoded.bytes
}

/// Frames, endpoint infos and introductions, each by itself.
struct ShareWireTarget: Target {
    private let qrKey: QRKey

    init() throws { qrKey = try QRKey.fresh() }

    func seeds() -> [[UInt8]] {
        let frames =
            greeting + [
                .introduction(sampleIntroduction), .response(.accept), .cancel,
                .receipt(Bytes([1])),
            ]
        let info = EndpointInfo(
            type: .phone, identity: Array(0..<16), name: [0x78], qrData: Array(0..<32))
        return frames.map(\.encoded.array) + [info.encoded, sampleIntroduction.array]
    }

    func run(_ input: [UInt8]) -> Bool {
        _ = checkRoundTrip(input) {
            try ShareFrame(decoding: Bytes($0))
        } encode: {
            $0.encoded.array
        }
        _ = checkRoundTrip(input, decode: EndpointInfo.init(decoding:), encode: \.encoded)
        check(qrKey.match(input) == nil, "a QR code was matched without its key")
        guard let manifest = try? Manifest(Introduction(decoding: Bytes(input))) else {
            return false
        }
        check(manifest.indices.count == manifest.attachments.count, "two items share a payload")
        for path in manifest.attachments.compactMap(\.path) {
            checkStaysInsideDirectory(name: path.name, folder: path.folder)
        }
        return true
    }
}

extension Stranger {
    /// The first byte of a step says whether the rest is a message, or a frame of the connection.
    fileprivate func perform(_ steps: [[UInt8]], on network: Simulation) {
        for step in steps {
            let body = Bytes(step).dropping(1)
            if (step.first ?? 0) & 1 == 0 {
                if !body.isEmpty { send(body) }
            } else if let frame = try? Frame(decoding: body) {
                connection?.send(frame)
            }
            network.run(for: .milliseconds(10))
        }
        network.run(for: .seconds(1))
        node.disconnectAll()
        network.run(for: .seconds(600))
    }
}

private func step(_ frame: ShareFrame) -> [UInt8] { [0] + frame.encoded.array }

/// A sender's side of a transfer. An offer has one result, and only what was accepted is stored.
struct ShareReceiverTarget: Target {
    func seeds() -> [[UInt8]] {
        let payloads = [(1, .file), (2, .bytes)].map {
            (id: Int64, kind: PayloadHeader.Kind) -> [UInt8] in
            var header = PayloadHeader()
            (header.id, header.type, header.totalSize) = (id, kind, 4)
            let chunk = Frame.chunk(
                of: header, offset: 0, index: 0, body: Bytes([97, 98, 99, 100]), isLast: true)
            return [1] + chunk.encoded.bytes.array
        }
        let offer = (greeting + [.introduction(sampleIntroduction)]).map(step)
        return (0..<4).flatMap {
            [Script.seed($0, offer + payloads), Script.seed($0, offer + [step(.cancel)])]
        }
    }

    func run(_ input: [UInt8]) throws -> Bool {
        let (script, stage) = (Script(input), Stage())
        defer { withExtendedLifetime(stage) {} }
        let bob = try stage.add("bob")
        bob.accepts = script.variant & 2 == 0
        let stranger = try stage.addStranger(extensions: script.variant & 1 == 1)
        try stranger.call()
        stranger.perform(script.steps, on: stage.network)

        check(bob.offers.count <= bob.results.count && bob.results.count <= 1, "not one result")
        check(Set(bob.items.map(\.item.index)).count == bob.items.count, "an item ends twice")
        check(bob.disk.openCount == 0, "a file is left open")
        let accepted = bob.accepts ? bob.offers.flatMap(\.offer.items) : []
        for (path, content) in bob.disk.files {
            let isAccepted = accepted.contains {
                path == ($0.folder.isEmpty ? $0.name : "\($0.folder)/\($0.name)")
                    && $0.size == content.count
            }
            check(isAccepted, "a file was stored that was not accepted")
        }
        return !bob.disk.files.isEmpty
    }
}

/// A receiver's side of a transfer. The transfer has one result, and no item has two.
struct ShareSenderTarget: Target {
    func seeds() -> [[UInt8]] {
        let endings: [[ShareFrame]] = [
            [.response(.accept), .receipt(Bytes([1, 1]))], [.response(.accept), .cancel],
            [.response(.noSpace)],
        ]
        return (0..<2).flatMap { variant in
            endings.map { Script.seed(variant, (greeting + $0).map(step)) }
        }
    }

    func run(_ input: [UInt8]) throws -> Bool {
        let (script, stage) = (Script(input), Stage())
        defer { withExtendedLifetime(stage) {} }
        let alice = try stage.add("alice")
        let stranger = try stage.addStranger(extensions: script.variant & 1 == 1)
        try stranger.advertise()
        let entries = try Goods().file("a.txt", 100).text("hello").entries
        _ = try alice.host.send(entries, toAddress: stranger.address, offerFirst: false)
        try stage.network.run { !stranger.peers.isEmpty }
        stranger.perform(script.steps, on: stage.network)

        check(alice.results.count == 1, "not one result")
        check(Set(alice.items.map(\.item.index)).count == alice.items.count, "an item ends twice")
        return !stranger.files.isEmpty
    }
}
