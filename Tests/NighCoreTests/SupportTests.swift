import NighCore
import TestSupport
import Testing

@Suite struct SupportTests {
    let randomness = Randomness(seed: 5)

    @Test func alarmsRingInOrderAndCanceledOnesNever() {
        var now = Instant(nanoseconds: 0)
        let scheduler = Scheduler { now }
        var rung: [Int] = []
        let alarms = (0..<300).map { index in Alarm(on: scheduler) { rung.append(index) } }
        for _ in 0..<2000 {
            let time = randomness.number(in: Int64(-100)...1000)
            alarms[randomness.number(in: 0...299)].set(time < 0 ? nil : Instant(nanoseconds: time))
        }
        let deadlines = alarms.map(\.deadline)
        now = Instant(nanoseconds: 1000)
        scheduler.runDueAlarms()
        #expect(rung.map { deadlines[$0] } == deadlines.compactMap { $0 }.sorted())
        #expect(scheduler.nextDeadline == nil)
    }

    @Test func aQueueBehavesLikeAnArray() {
        var queue = Queue<Int>()
        var model: [Int] = []
        for step in 0..<5000 {
            if randomness.number(in: 0...9) < (step < 2500 ? 7 : 3) {
                queue.push(step)
                model.append(step)
            } else {
                #expect(queue.pop() == (model.isEmpty ? nil : model.removeFirst()))
            }
            if step % 1000 == 999 {
                queue.removeAll { $0 % 3 == 0 }
                model.removeAll { $0 % 3 == 0 }
            }
            #expect(queue.count == model.count && queue.first == model.first)
        }
    }

    @Test func slicingBytesNeverTraps() {
        let bytes = Bytes([1, 2, 3])
        #expect(bytes.taking(.max).array == [1, 2, 3] && bytes.taking(.min).isEmpty)
        #expect(bytes.dropping(.max).isEmpty && bytes.dropping(.min).array == [1, 2, 3])
        #expect(bytes.dropping(1).taking(1).array == [2])
    }

    @Test func anEndlessTimeoutSaturates() {
        #expect((Instant(nanoseconds: 5) + .seconds(Int64.max)).nanoseconds == .max)
    }

    @Test func aPeersTextIsMadePrintable() {
        #expect(
            String(printing: Array("a\u{1b}[2J\n👩‍👩‍👧".utf8) + [0xff])
                == "a\u{fffd}[2J\u{fffd}👩‍👩‍👧\u{fffd}")
        #expect(EndpointID([0x41, 0x1b, 0x25, 0xff])?.description == "A%1b%25%ff")
    }
}
