import NighCore
import NighCrypto
import NighProtocol
import NighWire

@testable import NighSession

/// The messages of a member, or of a caller, to one of a group of two.
struct SessionTarget: Target {
    private struct Scene {
        let room = Room()
        let ada: Guest
        let intruder: Intruder
        let line: Intruder.Line

        init(asMember: Bool) throws {
            ada = try room.group("ada", "bob")[0]
            try ada.group.startAdvertising([:])
            intruder = try Intruder(in: room)
            line = asMember ? try intruder.join(ada) : try intruder.call(ada)
        }
    }

    func seeds() throws -> [[UInt8]] {
        let scene = try Scene(asMember: true)
        defer { withExtendedLifetime(scene) {} }
        let (seats, voucher) = (
            Bytes(packing: [7, scene.ada.group.seat]), try scene.intruder.voucher(for: 7)
        )
        let news = [
            News(roster: seats, rank: 1, wanted: seats, vouchers: [voucher], pass: voucher),
            News(dropped: seats),
        ]
        let consent = Consent(peerTimeoutMillis: 5000, port: 9, channel: 1, datagramKey: sample(32))
        let controls =
            [try scene.intruder.invitation(on: scene.line), Control(consent: consent)]
            + news.map { Control(news: $0) } + [Control(accepted: 1), Control(refusal: 1)]
        let steps = (controls + scene.line.heard).map(\.framed.array) + [[1, 0x78], [2, 0x78]]
        return (0..<2).flatMap { variant in
            steps.map { Script.seed(variant, [$0]) } + [Script.seed(variant, Array(steps[..<4]))]
        }
    }

    func run(_ input: [UInt8]) throws -> Bool {
        let script = Script(input)
        let isMember = script.variant & 1 == 0
        let scene = try Scene(asMember: isMember)
        defer { withExtendedLifetime(scene) {} }
        var hasProved = isMember
        for step in script.steps where !step.isEmpty {
            var message = Bytes(step)
            // The proof differs with each connection, so it is put in where one was given.
            if step[0] == 0, var control = try? Control(decoding: message.dropping(1)),
                control.hello?.proof != nil
            {
                control.hello?.proof = try scene.intruder.hello(on: scene.line).proof
                (message, hasProved) = (control.framed, true)
            }
            scene.intruder.node.enqueue(message, to: scene.line.id)
            scene.room.network.run(for: .milliseconds(10))
        }
        scene.intruder.node.disconnectAll()
        scene.room.network.run(for: .seconds(3))
        check(hasProved || scene.ada.connectedCount == 1, "a caller joined without a proof")
        check(scene.ada.connectedCount <= 2, "a member was made up")
        check(scene.ada.connectedCount == 2 || scene.ada.messages.isEmpty, "a stranger was heard")
        return !scene.ada.messages.isEmpty
    }
}

/// What a session's peer advertises.
struct AnnouncementTarget: Target {
    func seeds() throws -> [[UInt8]] {
        [try Announcement.visible(name: [0x78], info: ["a": "b", "room": "é"])]
    }

    func run(_ input: [UInt8]) -> Bool {
        guard let heard = Announcement(decoding: input) else { return false }
        // What a peer may say and nigh may not, such as an empty key, has no encoding.
        guard let bytes = try? Announcement.visible(name: heard.name, info: heard.info) else {
            return false
        }
        let again = Announcement(decoding: bytes)
        check(again?.name == heard.name && again?.info == heard.info, "an announcement changes")
        return true
    }
}

/// Each step is tried as a datagram, and then sealed: a counter, and the plaintext after it.
struct DatagramsTarget: Target {
    func seeds() -> [[UInt8]] {
        let counters: [UInt64] = [0, 1, 2, 0, 3000, 1990, .max]
        return [Script.seed(0, counters.map { bigEndian($0) + [UInt8($0 % 3), 0x78] })]
    }

    func run(_ input: [UInt8]) throws -> Bool {
        let room = Room()
        defer { withExtendedLifetime(room) {} }
        let channel = try DatagramChannel(
            id: 1, port: room.makePlace(), scheduler: room.network.scheduler)
        let sealer = try AESGCM(key: channel.key, to: .encrypt)
        var seen: Set<UInt64> = []
        func receive(_ datagram: [UInt8]) -> [UInt8]? {
            guard DatagramChannel.id(of: Bytes(datagram)) != nil else { return nil }
            let source = DatagramAddress(ip: [192, 0, 2, 2], port: 9)
            return channel.receive(Bytes(datagram), from: source)?.array
        }
        for step in Script(input).steps {
            check(receive(step) == nil, "a forged datagram opened")
            guard step.count > 8 else { continue }
            let (counter, plain) = (
                step[..<8].reduce(UInt64(0)) { $0 << 8 | UInt64($1) }, Array(step[8...])
            )
            var sealed = [UInt8](repeating: 0, count: plain.count + AESGCM.tagLength)
            try sealed.withUnsafeMutableBytes { output in
                _ = try sealer.seal(counter: counter, count: plain.count, into: output) { feed in
                    plain.withUnsafeBytes { feed($0) }
                }
            }
            let isRecent =
                counter >= (seen.max() ?? 0) || (seen.max() ?? 0) - counter < ReplayWindow.width
            let isDue = seen.insert(counter).inserted && isRecent && plain[0] == 0
            let message = receive([1] + bigEndian(channel.id) + bigEndian(counter) + sealed)
            check(message == (isDue ? Array(plain[1...]) : nil), "a datagram is lost or replayed")
        }
        return !seen.isEmpty
    }
}
