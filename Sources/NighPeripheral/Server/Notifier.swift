import NighBlueZ
import NighCore
import NighDBus
import NighGATT
import NighSystem

/// The D-Bus side of one characteristic's subscriptions.
final class Notifier {
    let subscriptions: Subscriptions

    private let context: ServerContext
    private let uuid: BluetoothUUID

    init(_ characteristic: GATTCharacteristic, at path: String, context: ServerContext) {
        self.context = context
        uuid = characteristic.uuid
        let (bluez, events) = (context.adapter.bluez, context.events)
        var ports = UpdatePorts(
            broadcast: { value in
                do throws(BusError) {
                    try bluez.emitChange(
                        path, BlueZInterface.characteristic, ["Value": .bytes(value)])
                } catch {
                    events.post(
                        .failed(error.explaining("cannot send an update of \(characteristic.uuid)"))
                    )
                }
            },
            roundTrip: { then in bluez.call("/", StandardInterface.peer, "Ping") { _ in then() } },
            report: { event in
                switch event {
                case .subscribed(let central): events.post(.subscribed(central, characteristic))
                case .unsubscribed(let central): events.post(.unsubscribed(central, characteristic))
                case .ready: events.post(.ready)
                case .lost(let error): events.post(.failed(error))
                }
            }, backlog: context.backlog, scheduler: bluez.loop.scheduler)
        ports.queueLimit = context.queueLimit
        subscriptions = Subscriptions(
            characteristic, confirmsOnSocket: context.adapter.features.confirmsOnSocket,
            ports: ports)
    }

    var methods: [BusMethod] {
        [
            BusMethod("AcquireNotify", takes: "a{sv}") { self.acquire($0) },
            BusMethod("StartNotify") {
                $0.reply()
                self.start()
            },
            BusMethod("StopNotify") {
                $0.reply()
                self.subscriptions.stopped()
            },
            BusMethod("Confirm") {
                $0.reply()
                self.subscriptions.confirmed(by: nil)
            },
        ]
    }

    /// Before 5.76 a socket reaches everyone, and may hide later subscribers. When refused as not
    /// supported, bluetoothd uses StartNotify instead, and goes on naming each one here.
    private func acquire(_ call: BusRequest) {
        let refusal = BusError(bluez: "NotSupported", "use StartNotify")
        guard let central = context.centrals.central(in: call.arguments.first?.properties ?? [:])
        else { return call.fail(refusal) }
        guard context.adapter.features.notifiesOneCentral, let (socket, far) = pair(for: central)
        else {
            call.fail(refusal)
            return subscriptions.subscribed(central, socket: nil)
        }
        call.reply([.descriptor(far), .uint16(UInt16(central.maximumUpdateValueLength + 3))])
        subscriptions.subscribed(central, socket: socket)
    }

    /// A subscriber that was never named must still count, or it would get others' updates.
    private func start() {
        guard !subscriptions.started() else { return }
        subscriptions.subscribed(context.centrals.central(at: ""), socket: nil)
        _ = subscriptions.started()
    }

    private func pair(for central: Central) -> (NotifySocket, Descriptor)? {
        do {
            return try NotifySocket.pair(loop: context.adapter.bluez.loop) { [weak self] in
                self?.handle($0, from: central.id)
            }
        } catch {
            let attempt = "cannot give \(central.address) updates of \(uuid) of its own"
            context.events.post(.failed(error.explaining(attempt)))
            return nil
        }
    }

    private func handle(_ event: NotifySocket.Event, from id: CentralID) {
        switch event {
        case .writable: subscriptions.resume()
        case .confirmed: subscriptions.confirmed(by: id)
        case .closed(let hadUnread):
            let isPaired = context.centrals.device(of: id)?.isPaired ?? false
            subscriptions.socketClosed(of: id, isPaired: isPaired, hadUnread: hadUnread)
        }
    }
}
