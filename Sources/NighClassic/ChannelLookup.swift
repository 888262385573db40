import Glibc
import NighBlueZ
import NighCore
import NighDBus
import NighSystem

/// Asks a peer's SDP server for a service's RFCOMM channels. bluetoothd would answer from a cache,
/// and only for a profile that no other process on the machine has registered.
final class ChannelLookup {
    private static let psm: UInt16 = 1
    /// Classic L2CAP's default MTU, which the socket keeps.
    private static let packetLimit = 672
    private static let answerTime = Duration.seconds(5)

    private let adapter: Adapter
    private let peer: DeviceAddress
    private var search: SDPSearch
    private var completion: ((Result<[UInt8], NighError>) -> Void)?
    private var hold: Registration?
    private var isAsking = false
    private var watch: Watch?
    private lazy var timeout = Alarm(on: adapter.bluez.loop.scheduler) { [weak self] in
        self?.fail(Errno(ETIMEDOUT))
    }

    /// It holds the radio link until it is canceled, which is needed after its completion too.
    init(
        _ uuid: [UInt8], at peer: DeviceAddress, through adapter: Adapter,
        completion: @escaping (Result<[UInt8], NighError>) -> Void
    ) {
        self.adapter = adapter
        self.peer = peer
        self.completion = completion
        search = SDPSearch(uuid: uuid)
        hold = adapter.reach(peer, over: .classic) { self.connect() }
    }

    /// A question that is under way still gets its answer. If a channel closes just as it has
    /// opened, the peer's bluetoothd can block in `accept`, and do nothing until its next caller.
    func cancel() {
        completion = nil
        if !isAsking { hold.take()?.cancel() }
    }

    private func connect() {
        isAsking = true
        _ = adapter.connect(.classic, to: peer, port: Self.psm) { [self] result in
            do throws(Errno) {
                let socket = try result.get()
                watch = try adapter.bluez.loop.watch(socket, for: .read) { _ in self.read(socket) }
                timeout.set(after: Self.answerTime)
                try ask(socket)
            } catch {
                fail(error)
            }
        }
    }

    private func ask(_ socket: Descriptor) throws(Errno) {
        let request = search.request
        try systemCall { send(socket.raw, request, request.count, Int32(MSG_NOSIGNAL)) }
    }

    private func read(_ socket: Descriptor) {
        var packet = [UInt8](repeating: 0, count: Self.packetLimit)
        let count = recv(socket.raw, &packet, packet.count, 0)
        guard count >= 0 else { return fail(Errno(errno == EAGAIN ? ECONNRESET : errno)) }
        let step: SDPSearch.Step
        do {
            step = try search.receive(Array(packet.prefix(count)))
        } catch {
            let message = "\(peer) gave a bad answer about its services: \(error)"
            return finish(.failure(NighError(.protocolViolation, message)))
        }
        if case .done(let channels) = step { return finish(.success(channels)) }
        guard completion != nil else { return finish(.success([])) }
        do { try ask(socket) } catch { fail(error) }
    }

    private func fail(_ error: Errno) {
        finish(.failure(adapter.explaining(error, "cannot reach \(peer) over Bluetooth Classic")))
    }

    private func finish(_ result: Result<[UInt8], NighError>) {
        isAsking = false
        timeout.cancel()
        watch.take()?.cancel()
        guard let completion = completion.take() else { return cancel() }
        completion(result)
    }
}
