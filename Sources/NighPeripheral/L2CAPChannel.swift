import Glibc
import NighBlueZ
import NighCore
import NighGATT
import NighSystem

/// A channel that a central opened. Releasing it closes the channel, unless its descriptor was
/// taken.
public final class L2CAPChannel: Sendable {
    public let central: Central
    public let psm: UInt16
    /// Write no more than this at once.
    public let sendMTU: Int
    /// Read with a buffer of this size, or the rest of a packet is lost.
    public let receiveMTU: Int

    private let owned: Locked<Int32>

    /// A blocking `SOCK_SEQPACKET` socket, or -1 once it was taken.
    public var fileDescriptor: Int32 { owned.withLock { $0 } }

    init(_ socket: BluetoothSocket, psm: UInt16, central: Central) throws(Errno) {
        let raw = socket.descriptor.raw
        try systemCall { fcntl(raw, F_SETFL, fcntl(raw, F_GETFL) & ~O_NONBLOCK) }
        owned = Locked(try systemCall { fcntl(raw, F_DUPFD_CLOEXEC, 3) })
        self.central = central
        self.psm = psm
        sendMTU = socket.sendMTU
        receiveMTU = socket.receiveMTU
    }

    deinit {
        let raw = takeFileDescriptor()
        if raw >= 0 { close(raw) }
    }

    /// Makes the descriptor the caller's to close. A second call gives -1.
    public func takeFileDescriptor() -> Int32 {
        owned.withLock { raw in
            defer { raw = -1 }
            return raw
        }
    }
}
