import Glibc
import NighBlueZ
import NighCore
import NighRadio
import NighSystem

/// An LE L2CAP channel. Its records pay no heed to the bounds of SDUs, so it is used as a stream.
final class L2CAPCarrier: Carrier {
    /// Here it is the acknowledgements that keep the queue short.
    private static let sendBufferSize: Int32 = 256 << 10
    /// Linux grants credits for as little as 3% of its receive buffer, and none while an SDU has
    /// used them up. So one that is as long as its MTU allows can stall the channel for good.
    private static let sduLimit = 8 << 10
    private static let readSize = 64 << 10

    var link: PacketLink?

    private let channel: any Link
    private var unsent: ArraySlice<UInt8> = []
    private var isReceiving = true
    /// Why a write failed. It is told after what has arrived.
    private var failure: LinkResult?

    private init(_ channel: any Link) {
        self.channel = channel
        channel.onReady = { self.serve($0) }
        rewatch()
    }

    /// Starts a session on the channel. Also returns its machine.
    static func open(
        _ socket: BluetoothSocket, as role: L2CAPSession.Role, radio: Radio,
        onOpen: @escaping (PacketLink, _ failure: String?) -> Void
    ) throws(NighError) -> (link: PacketLink, session: L2CAPSession) {
        let carrier = L2CAPCarrier(try socket.link(medium: .ble, loop: radio.bluez.loop))
        try? socket.descriptor.set(SOL_SOCKET, SO_SNDBUF, to: sendBufferSize)
        let session = L2CAPSession(
            role, service: radio.hash, sendMTU: min(socket.sendMTU, sduLimit))
        let link = PacketLink(
            session, over: carrier, medium: .ble, to: socket.peer.description, bluez: radio.bluez,
            onOpen: onOpen)
        return (link, session)
    }

    var isIdle: Bool { unsent.isEmpty }

    func send(_ datagram: [UInt8]) -> Bool {
        guard isIdle else { return false }
        if failure == nil { unsent = datagram[...] }
        flush()
        return true
    }

    func setReceiving(_ isReceiving: Bool) {
        guard isReceiving != self.isReceiving else { return }
        self.isReceiving = isReceiving
        rewatch()
    }

    func close() { channel.close() }

    private func rewatch() {
        let reading: Readiness = isReceiving ? .read : []
        // A broken channel counts as writable, which brings `serve` back to it.
        let mustTell = failure != nil && isReceiving
        channel.watch(isIdle && !mustTell ? reading : [reading, .write])
    }

    private func flush() {
        defer { rewatch() }
        while !unsent.isEmpty {
            switch unsent.withUnsafeBytes(channel.write) {
            case .moved(let count): unsent = unsent.dropFirst(count)
            case .wouldBlock: return
            case let ending: (unsent, failure) = ([], ending)
            }
        }
    }

    private func serve(_ ready: Readiness) {
        if ready.contains(.write) { flush() }
        if ready.contains(.read) || failure != nil && isReceiving {
            let buffer = Buffer(capacity: Self.readSize)
            switch channel.read(into: buffer.memory) {
            case .moved(let count): link?.receive(Bytes(buffer, 0..<count))
            case .wouldBlock: if let failure { link?.carrierEnded(failure) }
            case let ending: link?.carrierEnded(ending)
            }
        }
        link?.advance()
    }
}
