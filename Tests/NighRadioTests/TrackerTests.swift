import NighCore
import NighRadio
import TestSupport
import Testing

/// A tracker on a virtual clock, which writes down what it does.
private final class Scan {
    var tracker: Tracker<Int>
    var now = Instant(nanoseconds: 0)
    var reads: [(header: AdvertisementHeader, device: Int)] = []
    var sightings: [Tracker<Int>.Sighting] = []
    var signals: [Int] = []
    private var events: [String] = []

    init(hearsExtended: Bool = false, takesFast: Bool = false) {
        tracker = Tracker(service: sharing, hearsExtended: hearsExtended, takesFast: takesFast)
    }

    /// What has happened since the last call.
    func news() -> [String] {
        defer { events = [] }
        return events
    }

    func hear(_ data: [UInt8], from device: Int = 1) {
        note(tracker.hear(data, from: device, signal: -device, now: now))
    }

    /// Ends the oldest read.
    func answer(_ slots: [UInt8]...) {
        note(tracker.finishRead(of: reads.removeFirst().header, slots: slots, now: now))
    }

    func wait(_ duration: Duration) {
        let end = now + duration
        while let deadline = tracker.deadline, deadline <= end {
            now = max(now, deadline)
            note(tracker.wake(now: now))
        }
        now = end
    }

    private func note(_ actions: [Tracker<Int>.Action]) {
        for action in actions {
            switch action {
            case .read(let header, let device):
                reads.append((header, device))
                events.append("read \(device)")
            case .found(let sighting):
                sightings.append(sighting)
                events.append("found \(sighting.advertisement.id) at \(sighting.device)")
            case .lost(let endpoint): events.append("lost \(endpoint)")
            case .crowded: events.append("crowded")
            case .heard(_, let signal): signals.append(signal)
            }
        }
    }
}

struct TrackerTests {
    private let random = Randomness(seed: 1)

    private func publish(
        _ endpoint: String, info: String = "nigh", of service: Service = sharing, psm: UInt16? = nil
    ) -> Publication {
        let inner = EndpointAdvertisement(advertisement(endpoint, Array(info.utf8)), of: service)!
        return Publication(inner, of: service, psm: psm, random: random)
    }

    /// A header that matches every service, with a hash that matches no slot.
    private func anyHeader(slots: UInt8 = 1, psm: UInt8 = 0) -> [UInt8] {
        [0x40 | slots] + Array(repeating: 0xff, count: 10) + random.bytes(4) + [0, psm]
    }

    @Test func aHeaderIsReadOnceAndLostAfterSilence() {
        let (scan, peer) = (Scan(), publish("AB12"))
        for _ in 0..<3 { scan.hear(peer.header.encoded) }
        scan.answer(peer.slot)
        for _ in 0..<10 {
            scan.wait(.seconds(21))
            scan.hear(peer.header.encoded)
        }
        scan.wait(.seconds(24))
        #expect(scan.news() == ["read 1", "found AB12 at 1"])
        scan.wait(.seconds(1))
        #expect(scan.news() == ["lost AB12"] && scan.tracker.deadline == nil)
        scan.hear(peer.header.encoded)
        #expect(scan.news() == ["read 1"])
    }

    @Test func aNewAddressIsTheSamePeer() {
        let (scan, peer) = (Scan(), publish("AB12"))
        scan.hear(peer.header.encoded)
        scan.answer(peer.slot)
        scan.hear(peer.header.encoded, from: 2)
        scan.wait(.seconds(60))
        #expect(scan.news() == ["read 1", "found AB12 at 1", "found AB12 at 2", "lost AB12"])
        #expect(scan.signals == [-1, -2])
    }

    @Test func newInfoReplacesTheOldAndItsGoodbyeIsIgnored() {
        let (scan, old, new) = (Scan(), publish("AB12"), publish("AB12", info: "new"))
        scan.hear(old.slot)
        scan.hear(new.slot)
        scan.hear(old.goodbye.encoded)
        #expect(scan.news() == ["found AB12 at 1", "found AB12 at 1"])
        #expect(scan.sightings.last?.advertisement.endpoint.advertisement.info == Array("new".utf8))
    }

    @Test func aGoodbyeLosesItOnceAndLatePacketsDoNotRevive() {
        let (scan, peer) = (Scan(), publish("AB12"))
        scan.hear(peer.slot)
        for _ in 0..<2 { scan.hear(peer.goodbye.encoded, from: 9) }
        scan.hear(peer.header.encoded)
        scan.hear(peer.slot)
        scan.wait(.seconds(40))
        scan.hear(publish("AB12").slot)
        #expect(scan.news() == ["found AB12 at 1", "lost AB12", "found AB12 at 1"])
    }

    @Test func failedReadsBackOffFromOneSecondToFiveMinutes() {
        let (scan, peer) = (Scan(), publish("AB12"))
        var times: [Int] = []
        for second in 0..<1200 {
            scan.hear(peer.header.encoded)
            if !scan.reads.isEmpty {
                times.append(second)
                scan.answer()
            }
            scan.wait(.seconds(1))
        }
        #expect(
            zip(times.dropFirst(), times).map(-) == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300])
    }

    @Test func anExtendedAdvertisementSavesTheRead() {
        let peer = publish("AB12")
        var header = peer.header
        header.hasExtended = true
        let (lucky, unlucky, legacy) = (
            Scan(hearsExtended: true), Scan(hearsExtended: true), Scan()
        )
        for scan in [lucky, unlucky, legacy] { scan.hear(header.encoded) }
        #expect(legacy.news() == ["read 1"] && unlucky.news().isEmpty)
        lucky.hear(peer.slot)
        for scan in [lucky, unlucky] { scan.wait(.seconds(3)) }
        #expect(lucky.news() == ["found AB12 at 1"] && unlucky.news() == ["read 1"])
    }

    @Test func eachProgramOnAnAdapterLivesByItsOwnHeader() {
        let (scan, first, second) = (Scan(), publish("AAAA"), publish("BBBB"))
        for peer in [first, second] { scan.hear(peer.header.encoded) }
        #expect(scan.reads.count == 1)
        for _ in 0..<2 { scan.answer(first.slot, second.slot) }
        scan.wait(.seconds(20))
        scan.hear(second.header.encoded)
        scan.wait(.seconds(20))
        #expect(scan.news().filter { $0 != "read 1" }.count == 3)
        #expect(scan.tracker.found.map(\.description) == ["BBBB"])
    }

    @Test func aSlotsPSMOverridesTheHeaders() {
        let scan = Scan()
        scan.hear(anyHeader(slots: 3, psm: 0x90))
        scan.answer(
            publish("XXXX", of: service("other")).slot, [], publish("AAAA").slot,
            publish("BBBB", psm: 0x81).slot)
        #expect(scan.sightings.map(\.advertisement.psm) == [0x90, 0x81])
    }

    @Test func othersAdvertisementsAreIgnored() {
        let scan = Scan()
        let other = publish("AB12", of: service("other"))
        let star = publish("AB12", of: service(sharing.id, .star))
        let fast = [UInt8](hex: "4a 0a 23 41423132 04 6e696768 beef")
        let noSlots = Array("QCAAABACAAADAAAAAAAAAAA".utf8)
        for data in [other.header.encoded, other.slot, star.slot, fast, noSlots] { scan.hear(data) }
        #expect(scan.news().isEmpty)
        scan.hear(star.header.encoded)
        scan.answer(star.slot)
        scan.wait(.seconds(20))
        #expect(scan.news() == ["read 1"])
    }

    @Test func aFastAdvertisementKeepsThePSMOfItsExtendedTwin() {
        let scan = Scan(takesFast: true)
        let fast = [UInt8](hex: "4a 0a 23 41423132 04 6e696768 beef")
        for data in [fast, fast + [1, 0, 0x80], fast] { scan.hear(data) }
        #expect(scan.sightings.map(\.advertisement.psm) == [nil, 0x80])
    }

    @Test func aFloodIsBoundedAndKeepsWhatWasFound() {
        let (scan, peer) = (Scan(), publish("AB12"))
        scan.hear(peer.header.encoded)
        scan.answer(peer.slot)
        for device in 2..<400 { scan.hear(anyHeader(), from: device) }
        #expect(scan.reads.count == TrackerLimits.reads)
        #expect(scan.tracker.headerCount == TrackerLimits.advertisements)
        for number in 1000..<1400 { scan.hear(publish("\(number)").slot, from: number) }
        #expect(scan.tracker.found.count == TrackerLimits.advertisements)
        #expect(scan.news().filter { $0 == "crowded" }.count == 1)
        scan.wait(.seconds(20))
        scan.hear(peer.header.encoded)
        scan.wait(.seconds(20))
        #expect(scan.tracker.found.map(\.description) == ["AB12"] && scan.tracker.headerCount == 1)
    }

    @Test func oneNoisyDeviceCannotCrowdOthersOut() {
        let scan = Scan()
        for _ in 0..<300 { scan.hear(anyHeader(), from: 7) }
        #expect(scan.tracker.headerCount == TrackerLimits.headersPerDevice)
        for device in [8, 9] { scan.hear(anyHeader(), from: device) }
        scan.answer()
        #expect(scan.news() == ["read 7", "read 8", "read 9"])
    }

    @Test func mutatedAdvertisementsAreAllLostInTheEnd() {
        let (scan, peer) = (Scan(), publish("AB12", psm: 0x80))
        for _ in 0..<1000 {
            let data = [peer.slot, peer.header.encoded, peer.goodbye.encoded][
                random.number(in: 0...2)]
            scan.hear(random.mutating(data), from: random.number(in: 1...5))
            if !scan.reads.isEmpty { scan.answer(random.mutating(peer.slot)) }
            scan.wait(.milliseconds(300))
        }
        scan.wait(TrackerLimits.silence)
        #expect(!scan.sightings.isEmpty && scan.tracker.found.isEmpty)
        #expect(scan.tracker.deadline == nil)
    }
}
