import CBluetooth
import Glibc
import NighCore
import NighSystem

/// How soon a link's packets should go, at the cost of power.
package enum LinkLatency {
    case low, medium, high

    /// The least and the greatest connection interval, in units of 1.25 ms. Each range is a
    /// multiple of 15 ms from end to end, as Apple's centrals require.
    var intervals: (UInt16, UInt16) {
        switch self {
        case .low: (12, 24)
        case .medium: (24, 48)
        case .high: (96, 120)
        }
    }
}

/// What bluetoothd does not offer, through a raw HCI socket.
extension Adapter {
    /// LE Connection Update: Core specification, volume 4, part E, 7.8.18.
    private static let connectionUpdate: UInt16 = 0x2013
    /// In units of 10 ms.
    private static let supervisionTimeout: UInt16 = 500
    private static let updateTime = Duration.seconds(10)

    /// The bytes, and the ACL packets among them, that the driver has taken from the kernel, modulo
    /// 2^32. Nil if the kernel cannot be asked, or has another adapter under this name.
    package var traffic: (bytes: UInt32, packets: UInt32)? {
        if statisticsSocket == nil { statisticsSocket = try? hciSocket(attached: false) }
        var counts = cbt_traffic()
        guard let statisticsSocket, let index,
            cbt_hci_traffic(statisticsSocket.raw, index, &counts) == 0,
            withUnsafeBytes(of: counts.address, { $0.reversed().elementsEqual(address.bytes) })
        else { return nil }
        return (counts.bytes, counts.packets)
    }

    /// False too if the kernel cannot be asked.
    package func isLinkedOverLE(_ peer: BluetoothAddress) -> Bool {
        (try? handle(of: peer, on: hciSocket(attached: true))) != nil
    }

    /// Asks the peer for another connection interval. It needs CAP_NET_RAW. `completion` gets an
    /// error if the controller or the peer refuses.
    package func setLatency(
        _ latency: LinkLatency, for peer: BluetoothAddress,
        completion: @escaping (NighError?) -> Void
    ) throws(NighError) {
        let attempt = "cannot set the latency of the link to \(peer)"
        do throws(Errno) {
            let socket = try hciSocket(attached: true)
            let handle = try handle(of: peer, on: socket)
            let (least, greatest) = latency.intervals
            let fields = [handle, least, greatest, 0, Self.supervisionTimeout, 0, 0]
            let command =
                [1] + littleEndian(Self.connectionUpdate) + [UInt8(2 * fields.count)]
                + fields.flatMap(littleEndian)
            try systemCall { send(socket.raw, command, command.count, Int32(MSG_NOSIGNAL)) }
            try awaitUpdate(of: handle, on: socket) { status in
                let refusal = "\(attempt): it was refused with HCI status 0x\([status].hex)"
                completion(status == 0 ? nil : NighError(.peerFailed, refusal))
            }
        } catch {
            switch error.code {
            case ENOENT: throw NighError(.notConnected, "\(attempt): it is not connected over LE")
            case EPERM, EACCES:
                throw NighError(
                    .permissionDenied,
                    "\(attempt): that needs CAP_NET_RAW; grant it with setcap cap_net_raw+ep, or "
                        + "with AmbientCapabilities= in a systemd unit")
            default: throw explaining(error, attempt)
            }
        }
    }

    /// A controller may say nothing more if the interval was already in the range.
    private func awaitUpdate(
        of handle: UInt16, on socket: Descriptor, then finish: @escaping (UInt8) -> Void
    ) throws(Errno) {
        var watch: Watch?
        let alarm = Alarm(on: bluez.loop.scheduler) {
            watch.take()?.cancel()
            finish(0)
        }
        watch = try bluez.loop.watch(socket, for: .read) { _ in
            var event = [UInt8](repeating: 0, count: 260)
            let count = recv(socket.raw, &event, event.count, 0)
            // Without an adapter the socket stays ready for ever.
            if count <= 0, errno != EAGAIN { watch?.interest = [] }
            let isRefusal =
                event[1] == 0x0f && event[3] != 0
                && event[5...6].elementsEqual(littleEndian(Self.connectionUpdate))
            let isResult =
                event[1] == 0x3e && event[3] == 3
                && event[5...6].elementsEqual(littleEndian(handle))
            guard count >= 7, isRefusal || isResult else { return }
            watch.take()?.cancel()
            alarm.cancel()
            finish(isRefusal ? event[3] : event[4])
        }
        alarm.set(after: Self.updateTime)
    }

    private func hciSocket(attached: Bool) throws(Errno) -> Descriptor {
        guard isPresent, let index else { throw Errno(ENODEV) }
        let socket = try Descriptor.socket(domain: CBT_FAMILY, SOCK_RAW, protocol: CBT_HCI)
        if attached { try systemCall { cbt_hci_attach(socket.raw, index) } }
        return socket
    }

    private func handle(of peer: BluetoothAddress, on socket: Descriptor) throws(Errno) -> UInt16 {
        let endpoint = ChannelKind.lowEnergy.endpoint(DeviceAddress(address: peer), port: 0)
        let handle = try systemCall { cbt_hci_le_handle(socket.raw, endpoint) }
        // A link that is still being made has a placeholder above HCI's range.
        guard handle <= 0x0eff else { throw Errno(ENOENT) }
        return UInt16(handle)
    }
}

private func littleEndian(_ value: UInt16) -> [UInt8] { [UInt8(value & 0xff), UInt8(value >> 8)] }
