import NighBlueZ
import NighCore

/// The client's end of Weave: it writes one packet at a time, and is sent indications.
final class WeaveClientCarrier: Carrier {
    var link: PacketLink?
    private(set) var isIdle = false

    private let client: GATTClient
    private let toServer: RemoteCharacteristic

    /// Takes the client over.
    init(_ client: GATTClient, toServer: RemoteCharacteristic, toClient: RemoteCharacteristic) {
        self.client = client
        self.toServer = toServer
        client.onClose = { self.finish($0) }
        client.subscribe(toClient) { [weak self] packet in
            self?.link?.receive(Bytes(packet))
            self?.link?.advance()
        } completion: { [weak self] in
            self?.finish($0)
        }
    }

    func send(_ datagram: [UInt8]) -> Bool {
        guard isIdle else { return false }
        isIdle = false
        client.write(toServer, datagram) { [weak self] in self?.finish($0) }
        return true
    }

    func setReceiving(_ isReceiving: Bool) {}

    func close() {
        client.onClose = nil
        client.close()
    }

    private func finish(_ error: NighError?) {
        if let error { return link?.carrierEnded(.failed(error.message)) ?? () }
        isIdle = true
        link?.advance()
    }
}
