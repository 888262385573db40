import NighCore

/// A call that awaits its answer.
final class PendingCall {
    var completion: Bus.Completion?
    var alarm: Alarm?

    init(_ completion: Bus.Completion?) { self.completion = completion }

    func finish(_ result: Result<[BusValue], BusError>) {
        alarm.take()?.cancel()
        completion.take()?(result)
    }
}
