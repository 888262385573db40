import NighBlueZ
import NighCore
import NighRadio

/// Listens for L2CAP channels, and sees each through its handshake.
final class Doorway {
    /// Past this many unfinished handshakes, the oldest is dropped.
    private static let openingLimit = 16

    /// What a caller that asks for the advertisement gets.
    var slotValue: [UInt8] = []
    var psm: UInt16? { listener?.port }

    private let radio: Radio
    private let onLink: (PacketLink) -> Void
    private var listener: BluetoothListener?
    /// Oldest first.
    private var opening: [PacketLink] = []

    init(_ radio: Radio, on adapter: Adapter, onLink: @escaping (PacketLink) -> Void)
        throws(NighError)
    {
        self.radio = radio
        self.onLink = onLink
        listener = try adapter.listenL2CAP { [weak self] in self?.admit($0) }
    }

    func close() {
        listener.take()?.close()
        while let link = opening.popLast() { link.close() }
    }

    private func admit(_ socket: BluetoothSocket) {
        if opening.count >= Self.openingLimit { opening.removeFirst().close() }
        do {
            let role = L2CAPSession.Role.server(advertisement: slotValue)
            let opened = try L2CAPCarrier.open(socket, as: role, radio: radio) { [weak self] in
                self?.finish($0, failure: $1)
            }
            opening.append(opened.link)
        } catch {
            radio.log(.warning, error.message)
        }
    }

    private func finish(_ link: PacketLink, failure: String?) {
        opening.removeAll { $0 === link }
        guard let failure else { return onLink(link) }
        // This is also how a call for the advertisement ends.
        radio.log(.debug, "an L2CAP call from \(link.remoteAddress) ended early: \(failure)")
        link.close()
    }
}
