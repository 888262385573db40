import NighBlueZ
import NighCore

/// The PSMs that a peripheral has published. Each keeps its number when the adapter returns.
final class ChannelListeners {
    private struct Entry {
        let isEncrypted: Bool
        var listener: BluetoothListener?
    }

    private let onAccept: (BluetoothSocket, UInt16) -> Void
    private let onLoss: (NighError) -> Void
    private var entries: [UInt16: Entry] = [:]
    /// Where the listeners are bound. They outlast bluetoothd, and a time without power.
    private var boundTo: BluetoothAddress?

    init(
        onAccept: @escaping (BluetoothSocket, UInt16) -> Void, onLoss: @escaping (NighError) -> Void
    ) {
        self.onAccept = onAccept
        self.onLoss = onLoss
    }

    func publish(on adapter: Adapter, isEncrypted: Bool) throws(NighError) -> UInt16 {
        let listener = try listen(on: adapter, psm: 0, isEncrypted: isEncrypted)
        entries[listener.port] = Entry(isEncrypted: isEncrypted, listener: listener)
        return listener.port
    }

    func unpublish(_ psm: UInt16) throws(NighError) {
        guard let entry = entries.removeValue(forKey: psm) else {
            throw NighError(.unknownID, "this manager has not published PSM \(psm)")
        }
        entry.listener?.close()
    }

    /// Listens anew, if the adapter is another than before.
    func move(to adapter: Adapter) {
        guard adapter.address != boundTo else { return }
        boundTo = adapter.address
        for (psm, entry) in entries.sorted(by: { $0.key < $1.key }) {
            entry.listener?.close()
            do {
                entries[psm]?.listener = try listen(
                    on: adapter, psm: psm, isEncrypted: entry.isEncrypted)
            } catch {
                entries[psm] = nil
                onLoss(NighError(error.code, "PSM \(psm) is no longer published: \(error)"))
            }
        }
    }

    func close() {
        for entry in entries.values { entry.listener?.close() }
        entries = [:]
    }

    private func listen(on adapter: Adapter, psm: UInt16, isEncrypted: Bool) throws(NighError)
        -> BluetoothListener
    {
        var port = psm
        let listener = try adapter.listenL2CAP(psm: psm, encrypted: isEncrypted) { [onAccept] in
            onAccept($0, port)
        }
        port = listener.port
        return listener
    }
}
