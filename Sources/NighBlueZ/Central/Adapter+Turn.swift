import NighCore
import NighDBus
import NighSystem

extension Adapter {
    /// Longer than the slowest advertising interval that bluetoothd sets by itself, 1.28 s.
    private static let turnTime = Duration.seconds(2)

    /// Runs `task` when this adapter should call a peer over LE that may be about to call it.
    ///
    /// Linux pauses its advertisements while it calls, so two adapters that call each other both
    /// wait out the 20 s of the attempt. The one with the greater address therefore lets the other
    /// go first. A random address cannot be compared with what the peer sees, so chance decides.
    package func awaitTurn(toCall peer: DeviceAddress, then task: @escaping () -> Void)
        -> Registration
    {
        let manager = bluez.properties(path, BlueZInterface.advertisingManager)
        let isCallable = manager?["ActiveInstances"]?.integer ?? 0 > 0
        let yields =
            peer.isRandom
            ? Randomness().bytes(1)[0] < 128
            : peer.address.bytes.lexicographicallyPrecedes(address.bytes)
        var observer: Registration?
        let alarm = Alarm(on: bluez.loop.scheduler) {
            observer.take()?.cancel()
            task()
        }
        let isLinked = { [self] in device(peer.address)?.isConnected == true }
        alarm.set(after: isCallable && yields && !isLinked() ? Self.turnTime : .zero)
        observer = deviceObservers.add { change in
            if change?.properties["Connected"] != nil, isLinked() { alarm.set(after: .zero) }
        }
        return Registration {
            alarm.cancel()
            observer.take()?.cancel()
        }
    }
}
