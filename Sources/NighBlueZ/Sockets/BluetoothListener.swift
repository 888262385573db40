import CBluetooth
import CNet
import Glibc
import NighCore
import NighSystem

extension Adapter {
    /// Takes L2CAP channels over LE. With PSM 0, the kernel chooses.
    package func listenL2CAP(
        psm: UInt16 = 0, encrypted: Bool = false, onAccept: @escaping (BluetoothSocket) -> Void
    ) throws(NighError) -> BluetoothListener {
        do {
            let socket = try socket(.lowEnergy, port: psm, encrypted: encrypted)
            return try BluetoothListener(socket, kind: .lowEnergy, self, onAccept)
        } catch {
            throw explaining(error, "cannot listen for L2CAP channels on \(name)")
        }
    }

    /// Takes RFCOMM connections on the first of these channels that is free.
    package func listenRFCOMM(channels: [UInt16], onAccept: @escaping (BluetoothSocket) -> Void)
        throws(NighError) -> BluetoothListener
    {
        var failure = Errno(EADDRINUSE)
        for channel in channels where failure.code == EADDRINUSE {
            do {
                let socket = try socket(.rfcomm, port: channel)
                return try BluetoothListener(socket, kind: .rfcomm, self, onAccept)
            } catch {
                failure = error
            }
        }
        throw explaining(failure, "cannot listen for RFCOMM connections on \(name)")
    }
}

/// A listening socket. It is bound to the adapter's address, and so outlives a restart of the
/// daemon and a replug.
package final class BluetoothListener {
    private static let backlog: Int32 = 16
    /// How long to leave callers waiting when descriptors or memory have run out.
    private static let pause = Duration.milliseconds(250)

    /// The PSM or the channel.
    package let port: UInt16

    private let kind: ChannelKind
    private let adapter: Adapter
    private let onAccept: (BluetoothSocket) -> Void
    private var socket: Descriptor?
    private var watch: Watch?
    private lazy var resumption = Alarm(on: adapter.bluez.loop.scheduler) { [weak self] in
        self?.watch?.interest = .read
    }

    fileprivate init(
        _ socket: Descriptor, kind: ChannelKind, _ adapter: Adapter,
        _ onAccept: @escaping (BluetoothSocket) -> Void
    ) throws(Errno) {
        var local = cbt_endpoint()
        try systemCall { listen(socket.raw, Self.backlog) }
        try systemCall { cbt_local_endpoint(socket.raw, kind.number, &local) }
        port = local.port
        self.socket = socket
        self.kind = kind
        self.adapter = adapter
        self.onAccept = onAccept
        watch = try adapter.bluez.loop.watch(socket, for: .read) { _ in self.accept(socket) }
    }

    package func close() {
        watch.take()?.cancel()
        socket.take()?.shutDown()
        resumption.cancel()
    }

    private func accept(_ listener: Descriptor) {
        let accepted: Descriptor
        do {
            accepted = try Descriptor { cnet_accept(listener.raw) }
        } catch {
            guard error.code != EAGAIN else { return }
            // The caller still waits, so the socket would be ready again at once.
            watch?.interest = []
            return resumption.set(after: Self.pause)
        }
        let current = adapter.bluez.adapters.first { $0.address == adapter.address } ?? adapter
        // This fails for a caller that has already left.
        if let socket = try? BluetoothSocket(accepted, kind: kind, adapter: current) {
            onAccept(socket)
        }
    }
}
