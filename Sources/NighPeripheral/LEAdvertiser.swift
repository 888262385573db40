import NighBlueZ
import NighCore
import NighDBus
import NighGATT

/// Keeps one advertisement on the air whenever there is an adapter. Use it under the loop's lock.
package final class LEAdvertiser {
    private struct Wish {
        let advertisement: AdvertisementData
        let isDiscoverable: Bool
        /// Whether `start` still awaits its result. A failure then ends the wish.
        var isNew: Bool
    }

    private struct Instance {
        let registration: DaemonRegistration
        let export: Registration
    }

    private static let retryTimes = Duration.seconds(1)...Duration.seconds(60)

    /// Set it while the adapter is powered on, and to nil otherwise.
    package var adapter: Adapter? {
        didSet {
            guard adapter !== oldValue else { return }
            (announced, trouble) = (nil, nil)
            renew()
        }
    }

    /// What it advertises, or will when it can.
    package var advertisement: AdvertisementData? { wish?.advertisement }
    package var isAdvertising: Bool { announced != nil }

    private let bluez: BlueZ
    private let events: EventOutlet
    private var wish: Wish?
    private var instance: Instance?
    /// What the owner was last told is on the air.
    private var announced: AdvertisingReport?
    /// An instance that is on its way out may hold the adapter's last slot.
    private var withdrawals = 0
    /// bluetoothd frees that slot only when it is next idle, which can be after it has answered.
    private var triesForFreedSlot = 0
    /// The failure that the owner was last told of, and when the present run of them began.
    private var trouble: (code: NighError.Code, since: Instant)?
    private var observer: Registration?
    private lazy var retry = OutageRetry(on: bluez.loop.scheduler) { [weak self] in self?.register()
    }

    package init(bluez: BlueZ, events: @escaping (PeripheralEvent) -> Void) {
        self.bluez = bluez
        self.events = EventOutlet(scheduler: bluez.loop.scheduler, handler: events)
    }

    /// Replaces the advertisement. One that is not discoverable has no flags, and so three more
    /// bytes, unless the whole adapter is discoverable.
    package func start(_ advertisement: AdvertisementData, isDiscoverable: Bool = true)
        throws(NighError)
    {
        try advertisement.validate()
        want(Wish(advertisement: advertisement, isDiscoverable: isDiscoverable, isNew: true))
    }

    /// Like `start` for one that was on the air before: a failure does not end the trying.
    func restore(_ advertisement: AdvertisementData) {
        want(Wish(advertisement: advertisement, isDiscoverable: true, isNew: false))
    }

    package func stop() { want(nil) }

    package func close() {
        events.close()
        stop()
    }

    private func want(_ new: Wish?) {
        if wish?.isNew == true {
            let error = NighError(.canceled, "the advertisement was stopped or replaced first")
            events.post(.advertisingStarted(.failure(error)))
        }
        wish = new
        (announced, trouble) = (nil, nil)
        observer.take()?.cancel()
        if new != nil { observer = bluez.observe { [weak self] in self?.noticed($0) } }
        renew()
    }

    private func renew() {
        retry.reset()
        withdraw()
        register()
    }

    private func withdraw() {
        guard let instance = instance.take() else { return }
        withdrawals += 1
        instance.registration.withdraw { [weak self, scheduler = bluez.loop.scheduler] in
            instance.export.cancel()
            self?.withdrawals -= 1
            self?.triesForFreedSlot = 5
            scheduler.soon { self?.register() }
        }
    }

    private func register() {
        guard let wish, let adapter, instance == nil, withdrawals == 0, !retry.isWaiting else {
            return
        }
        let report: AdvertisingReport
        do {
            report = try AdvertisingRoom(adapter, isDiscoverable: wish.isDiscoverable)
                .fit(wish.advertisement)
        } catch {
            return fail(error)
        }
        let path = bluez.newPath("advertisement")
        let release = BusMethod("Release") { [weak self] in
            $0.reply()
            self?.released()
        }
        let interface = BusInterface(
            "org.bluez.LEAdvertisement1",
            properties: { report.properties(isDiscoverable: wish.isDiscoverable) },
            methods: [release])
        instance = Instance(
            registration: DaemonRegistration(.advertisement, at: path, on: adapter) {
                [weak self] in self?.registered(report, error: $0)
            }, export: bluez.bus.export(path, [interface]))
    }

    private func registered(_ report: AdvertisingReport, error: BusError?) {
        guard let error else {
            retry.reset()
            triesForFreedSlot = 0
            wish?.isNew = false
            if announced != report { events.post(.advertisingStarted(.success(report))) }
            (announced, trouble) = (report, nil)
            return
        }
        instance.take()?.export.cancel()
        guard !retry.absorbs(error) else { return }
        guard error.isBlueZ("NotPermitted") else {
            return fail(error.explaining("bluetoothd did not start advertising"))
        }
        guard triesForFreedSlot == 0 else {
            triesForFreedSlot -= 1
            return retry.alarm.set(after: .milliseconds(100))
        }
        fail(
            NighError(
                .exhausted,
                "\(adapter?.name ?? "the adapter") has no room for another advertisement; stop "
                    + "one, in this program or another"))
    }

    private func fail(_ error: NighError) {
        announced = nil
        if trouble?.code != error.code { events.post(.advertisingStarted(.failure(error))) }
        guard wish?.isNew == false else {
            wish = nil
            observer.take()?.cancel()
            return
        }
        // A controller may refuse for a moment, as it does just after it is unblocked.
        let now = bluez.loop.scheduler.now
        let since = trouble?.since ?? now
        trouble = (error.code, since)
        retry.alarm.set(after: (now - since).clamped(to: Self.retryTimes))
    }

    /// This is also how the removal of an adapter begins, so the next try waits for news of that.
    private func released() {
        guard let instance, instance.registration.isAccepted else { return }
        instance.registration.released()
        announced = nil
        retry.alarm.set(after: .seconds(1))
        withdraw()
    }

    private func noticed(_ change: ObjectChange) {
        guard let adapter, let wish, change.kind != .removed else { return }
        let isIdle = instance == nil && trouble != nil
        if change.path == adapter.path {
            let hasFreeSlot = change.properties["SupportedInstances"]?.integer ?? 0 > 0
            let flagsChanged = !wish.isDiscoverable && change.properties["Discoverable"] != nil
            if (isIdle && hasFreeSlot && trouble?.code == .exhausted) || flagsChanged { renew() }
        } else if change.interface == BlueZInterface.device,
            change.path.hasPrefix(adapter.path + "/"),
            let isConnected = change.properties["Connected"]?.bool,
            isConnected || change.kind == .changed
        {
            // A connection ends advertising, and the kernel resumes it only afterwards.
            if isIdle || (isConnected && wish.advertisement.isConnectable) { renew() }
        }
    }
}
