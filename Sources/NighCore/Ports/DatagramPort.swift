/// Where a datagram comes from or goes.
package struct DatagramAddress: Equatable, Sendable {
    /// 4 or 16 bytes in network order.
    package let ip: [UInt8]
    package let port: UInt16
    /// The index of the interface, if the address needs one.
    package let scope: Int

    package init(ip: [UInt8], port: UInt16, scope: Int = 0) {
        self.ip = ip
        self.port = port
        self.scope = scope
    }
}

/// UDP beside the LAN's listener. No method blocks or calls back.
package protocol DatagramPort: AnyObject {
    var onDatagram: ((Bytes, DatagramAddress) -> Void)? { get set }

    /// While the LAN advertises: returns the listener's port, and takes datagrams on that number
    /// if it is free. It may be called again.
    func open() -> UInt16?
    func close()
    /// `port` on the host at the other end of a link, given that link's `remoteAddress`.
    func address(ofHost remoteAddress: String, port: UInt16) -> DatagramAddress?
    /// Drops the datagram if it cannot go at once.
    func send(_ datagram: Bytes, to address: DatagramAddress)
}
