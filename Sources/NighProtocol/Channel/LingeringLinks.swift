import NighCore

/// Links whose connection has ended, kept until their last words are out and the peer hangs up.
/// Closing sooner would reset the link, and could discard those words unread.
final class LingeringLinks {
    private let scheduler: Scheduler
    /// Oldest first.
    private var entries: [(channel: Channel, alarm: Alarm)] = []
    var onEmpty: (() -> Void)?

    var isEmpty: Bool { entries.isEmpty }

    init(scheduler: Scheduler) { self.scheduler = scheduler }

    /// With `untilAnswered`, any word from the peer does as well as its hanging up.
    func adopt(_ channel: Channel, untilAnswered: Bool = false) {
        if entries.count >= Limits.lingeringLinks { drop(entries[0].channel) }
        let alarm = Alarm(on: scheduler) { self.drop(channel) }
        alarm.set(after: channel.link.medium.allowing(Limits.lingerTime))
        entries.append((channel, alarm))
        var isAnswered = channel.hasUnreadInput
        channel.link.onReady = { ready in
            if ready.contains(.read) {
                switch channel.link.read(into: Buffer(capacity: 16 << 10)) {
                case .moved: isAnswered = true
                case .wouldBlock: break
                case .ended, .failed: return self.drop(channel)
                }
            }
            self.flush(channel, thenDropping: untilAnswered && isAnswered)
        }
        flush(channel, thenDropping: untilAnswered && isAnswered)
    }

    func dropAll() {
        for entry in entries { drop(entry.channel) }
    }

    private func flush(_ channel: Channel, thenDropping: Bool) {
        guard (try? channel.pump(nil)) != nil, channel.writeFailure == nil,
            !(thenDropping && channel.isFlushed)
        else { return drop(channel) }
        channel.link.watch(channel.isBacklogged ? [.read, .write] : .read)
    }

    private func drop(_ channel: Channel) {
        guard let index = entries.firstIndex(where: { $0.channel === channel }) else { return }
        entries.remove(at: index).alarm.cancel()
        channel.link.close()
        if isEmpty { onEmpty?() }
    }
}

extension Link {
    fileprivate func read(into buffer: Buffer) -> LinkResult {
        withExtendedLifetime(buffer) { read(into: buffer.memory) }
    }
}
