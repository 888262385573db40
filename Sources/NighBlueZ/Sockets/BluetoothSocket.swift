import CBluetooth
import Glibc
import NighCore
import NighDBus
import NighSystem

/// A kind of connection.
package enum ChannelKind {
    /// An L2CAP channel over LE.
    case lowEnergy
    /// An L2CAP channel over Classic.
    case classic
    case rfcomm

    var number: Int32 { self == .rfcomm ? CBT_RFCOMM : CBT_L2CAP }

    func endpoint(_ device: DeviceAddress, port: UInt16) -> cbt_endpoint {
        var endpoint = cbt_endpoint()
        withUnsafeMutableBytes(of: &endpoint.address) {
            $0.copyBytes(from: device.address.bytes.reversed())
        }
        endpoint.type =
            self != .lowEnergy ? CBT_CLASSIC : device.isRandom ? CBT_LE_RANDOM : CBT_LE_PUBLIC
        endpoint.port = port
        return endpoint
    }
}

/// A connected L2CAP or RFCOMM socket, which does not block.
package struct BluetoothSocket {
    /// The largest packet that nigh takes on an L2CAP channel. Newer kernels grant credit for a
    /// small part of the receive buffer, and no more until a packet is whole: a longer one would
    /// stall the channel for good.
    static let offeredMTU: UInt16 = 8 << 10

    package let descriptor: Descriptor
    package let peer: DeviceAddress
    package let kind: ChannelKind
    /// The largest packet in each direction. RFCOMM has no packets, and these are then 0.
    package let sendMTU: Int
    package let receiveMTU: Int
    /// Keeps a dialled socket's radio link up. Whoever does not make a `link` must cancel it.
    package internal(set) var hold = Registration()

    let adapter: Adapter

    package init(_ descriptor: Descriptor, kind: ChannelKind, adapter: Adapter) throws(Errno) {
        var remote = cbt_endpoint()
        try systemCall { cbt_remote_endpoint(descriptor.raw, kind.number, &remote) }
        let bytes = withUnsafeBytes(of: remote.address) { Array($0.reversed()) }
        guard let address = BluetoothAddress(bytes: bytes) else { throw Errno(EINVAL) }
        self.descriptor = descriptor
        self.kind = kind
        self.adapter = adapter
        peer = DeviceAddress(address: address, isRandom: remote.type == CBT_LE_RANDOM)
        let isPacket = kind == .lowEnergy
        sendMTU = isPacket ? Int(try descriptor.option(CBT_LEVEL, CBT_SNDMTU, as: UInt16(0))) : 0
        receiveMTU = isPacket ? Int(try descriptor.option(CBT_LEVEL, CBT_RCVMTU, as: UInt16(0))) : 0
    }

    /// The socket as a byte stream, which holds the radio link until it is closed. On L2CAP, a write
    /// is one packet of at most `sendMTU` bytes.
    package func link(medium: Medium, loop: EventLoop) throws(NighError) -> any Link {
        defer { hold.cancel() }
        let keep = adapter.hold(peer)
        do {
            return try SocketLink(
                descriptor, medium: medium, remoteAddress: peer.description,
                packets: kind == .rfcomm ? nil : (sendMTU, receiveMTU), loop: loop
            ) { [bluez = adapter.bluez] in
                let delay = bluez.delayClose()
                return Registration {
                    keep.cancel()
                    delay.cancel()
                }
            }
        } catch {
            keep.cancel()
            throw error.explaining("cannot use the connection to \(peer)", otherwise: .unavailable)
        }
    }
}

extension Adapter {
    /// A socket bound to this adapter, which asks for pairing only if it is `encrypted`.
    func socket(_ kind: ChannelKind, port: UInt16 = 0, encrypted: Bool = false) throws(Errno)
        -> Descriptor
    {
        guard isPresent else { throw Errno(ENODEV) }
        let socket = try Descriptor.socket(
            domain: CBT_FAMILY, kind == .rfcomm ? SOCK_STREAM : SOCK_SEQPACKET,
            protocol: kind.number)
        let local = kind.endpoint(DeviceAddress(address: address), port: port)
        try systemCall { cbt_bind(socket.raw, kind.number, local) }
        let security = (encrypted ? CBT_SECURITY_MEDIUM : CBT_SECURITY_LOW, keySize: UInt8(0))
        try socket.set(CBT_LEVEL, CBT_SECURITY, toBytesOf: security)
        if kind == .lowEnergy {
            // Some kernels read four bytes and others two.
            try socket.set(
                CBT_LEVEL, CBT_RCVMTU, toBytesOf: (BluetoothSocket.offeredMTU, UInt16(0)))
        }
        return socket
    }

    /// The error for a caller, given what was being done: "cannot connect to x".
    package func explaining(_ error: Errno, _ attempt: String) -> NighError {
        let cause = "\(attempt): \(error)"
        switch error.code {
        case EAFNOSUPPORT, EPROTONOSUPPORT:
            return NighError(
                .unavailable,
                "\(cause); Bluetooth sockets need the kernel's bluetooth and rfcomm modules, and "
                    + "the host's network namespace (in a container, --network host)")
        case ENODEV: return goneError
        case EADDRINUSE: return NighError(.addressInUse, cause)
        case EPERM, EACCES: return NighError(.permissionDenied, cause)
        case ETIMEDOUT, EHOSTDOWN:
            return NighError(
                .timedOut, "\(cause); check that the peer is near and still advertises")
        default: return error.explaining(attempt, otherwise: .unavailable)
        }
    }
}
