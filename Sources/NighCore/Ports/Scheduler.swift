/// The clock and the timers of one engine: the event loop's, or a simulation's.
///
/// Everything that shares a scheduler runs one piece at a time, so none of it needs a lock.
package final class Scheduler {
    private let clock: () -> Instant
    /// A binary heap, earliest first.
    private var alarms: [Alarm] = []
    private var tasks = Queue<() -> Void>()
    private var alarmsSet: UInt64 = 0

    package init(clock: @escaping () -> Instant) { self.clock = clock }

    package var now: Instant { clock() }
    package var nextDeadline: Instant? { alarms.first?.deadline }

    /// Runs `task` once the current call has unwound, so that it cannot re-enter its caller.
    package func soon(_ task: @escaping () -> Void) { tasks.push(task) }

    package func runTasks() {
        while let task = tasks.pop() { task() }
    }

    /// Rings the alarms that are due. One set meanwhile waits for the next call, so that an
    /// alarm that keeps setting itself cannot starve other work.
    package func runDueAlarms() {
        let now = now
        let newest = alarmsSet
        while let alarm = alarms.first, let deadline = alarm.deadline, deadline <= now,
            alarm.order <= newest
        {
            remove(alarm)
            alarm.action()
            runTasks()
        }
    }

    /// Drops all pending work, and whatever it keeps alive.
    package func reset() {
        while let alarm = alarms.last { remove(alarm) }
        tasks = Queue()
    }

    fileprivate func insert(_ alarm: Alarm, at deadline: Instant) {
        alarmsSet += 1
        alarm.order = alarmsSet
        alarm.deadline = deadline
        alarm.slot = alarms.count
        alarms.append(alarm)
        settle(alarm.slot)
    }

    fileprivate func remove(_ alarm: Alarm) {
        guard alarm.deadline != nil else { return }
        let slot = alarm.slot
        exchange(slot, alarms.count - 1)
        alarms.removeLast()
        alarm.deadline = nil
        if slot < alarms.count { settle(slot) }
    }

    private func settle(_ start: Int) {
        var slot = start
        while slot > 0, alarms[slot].precedes(alarms[(slot - 1) / 2]) {
            exchange(slot, (slot - 1) / 2)
            slot = (slot - 1) / 2
        }
        while true {
            var earliest = slot
            for child in 2 * slot + 1...2 * slot + 2
            where child < alarms.count && alarms[child].precedes(alarms[earliest]) {
                earliest = child
            }
            if earliest == slot { return }
            exchange(slot, earliest)
            slot = earliest
        }
    }

    private func exchange(_ first: Int, _ second: Int) {
        alarms.swapAt(first, second)
        alarms[first].slot = first
        alarms[second].slot = second
    }
}

/// A timer that rings once each time it is set. The scheduler keeps it alive while it is set.
package final class Alarm {
    private let scheduler: Scheduler
    fileprivate let action: () -> Void
    package fileprivate(set) var deadline: Instant?
    fileprivate var slot = 0
    fileprivate var order: UInt64 = 0

    package init(on scheduler: Scheduler, action: @escaping () -> Void) {
        self.scheduler = scheduler
        self.action = action
    }

    /// Moves the alarm to `deadline`, or cancels it if that is nil.
    package func set(_ deadline: Instant?) {
        guard deadline != self.deadline else { return }
        scheduler.remove(self)
        if let deadline { scheduler.insert(self, at: deadline) }
    }

    package func set(after delay: Duration) { set(scheduler.now + delay) }

    package func cancel() { set(nil) }

    fileprivate func precedes(_ other: Alarm) -> Bool {
        guard let mine = deadline, let theirs = other.deadline else { return false }
        return (mine, order) < (theirs, other.order)
    }
}
