import NighBlueZ
import NighCore
import NighRadio

/// What the parts of one driver share. Routes and links keep it after the driver has gone.
struct Radio {
    let service: Service
    let usesL2CAP: Bool
    let usesFastForm: Bool
    let bluez: BlueZ
    let choice: AdapterChoice

    var hash: ServiceHash { ServiceHash(service) }
    var scheduler: Scheduler { bluez.loop.scheduler }
    var log: Log { bluez.log }

    /// Calls `onChange` with the status at hand too, though never from inside this call. Throws if
    /// Bluetooth can never work in this process.
    func watch(for role: AdapterRole, onChange: @escaping (AdapterStatus) -> Void)
        throws(NighError) -> Lookout
    {
        let lookout = Lookout(self, role: role, onChange: onChange)
        guard let error = lookout.permanentError else { return lookout }
        lookout.cancel()
        throw error
    }
}

/// Follows the chosen adapter.
final class Lookout {
    private var watch: AdapterWatch?

    fileprivate var permanentError: NighError? {
        guard let status = watch?.status else { return nil }
        return [.noLibrary, .noKernelSupport].contains(status.cause) ? status.error : nil
    }

    fileprivate init(_ radio: Radio, role: AdapterRole, onChange: @escaping (AdapterStatus) -> Void)
    {
        let report = { (status: AdapterStatus) in if status.state != .unknown { onChange(status) } }
        watch = radio.bluez.watch(radio.choice, for: role, onChange: report)
        radio.scheduler.soon { if let status = self.watch?.status { report(status) } }
    }

    func cancel() { watch.take()?.cancel() }
}

extension AdapterStatus {
    var poweredAdapter: Adapter? { state == .poweredOn ? adapter : nil }
}
