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
    private var registrations: [Registration] = []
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
        registrations = [adapter.reach(peer, over: .classic) { self.connect() }]
    }

    func cancel() {
        stop()
        for registration in registrations { registration.cancel() }
        registrations = []
    }

    private func connect() {
        let attempt = adapter.connect(.classic, to: peer, port: Self.psm) { [self] result in
            do throws(Errno) {
                let socket = try result.get()
                watch = try adapter.bluez.loop.watch(socket, for: .read) { _ in self.read(socket) }
                timeout.set(after: Self.answerTime)
                try ask(socket)
            } catch {
                fail(error)
            }
        }
        registrations.append(attempt)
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
        do { try ask(socket) } catch { fail(error) }
    }

    private func fail(_ error: Errno) {
        finish(.failure(adapter.explaining(error, "cannot reach \(peer) over Bluetooth Classic")))
    }

    private func finish(_ result: Result<[UInt8], NighError>) {
        let completion = completion
        stop()
        completion?(result)
    }

    private func stop() {
        completion = nil
        timeout.cancel()
        watch.take()?.cancel()
    }
}
