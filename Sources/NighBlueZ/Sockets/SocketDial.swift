import CBluetooth
import Glibc
import NighCore
import NighDBus
import NighSystem

extension Adapter {
    /// Under the kernel's own limit for an LE connection, which is 40 s.
    private static let connectTime = Duration.seconds(20)

    /// Opens an L2CAP channel over LE, without pairing.
    package func dialL2CAP(
        _ peer: DeviceAddress, psm: UInt16,
        completion: @escaping (Result<BluetoothSocket, NighError>) -> Void
    ) -> Registration {
        var hold: Registration?
        var attempt: Registration?
        func call(mayRepeat: Bool) {
            attempt = connect(.lowEnergy, to: peer, port: psm) { [self] result in
                // Either kernel ends a link that has had no channel for 2 s, and a call that
                // crosses that is lost with it.
                if mayRepeat, case .failure(let error) = result,
                    [ECONNABORTED, ECONNRESET].contains(error.code)
                {
                    return call(mayRepeat: false)
                }
                let held = hold.take()
                do throws(Errno) {
                    var socket = try BluetoothSocket(result.get(), kind: .lowEnergy, adapter: self)
                    socket.hold = held ?? Registration()
                    completion(.success(socket))
                } catch {
                    held?.cancel()
                    completion(.failure(explaining(error, "cannot open PSM \(psm) of \(peer)")))
                }
            }
            // The kernel connects on the peer's next advertisement, which a scan may be filtering.
            if !isLinkedOverLE(peer.address) { restartScan() }
        }
        hold = reach(peer, over: .lowEnergy) { call(mayRepeat: true) }
        return Registration {
            attempt.take()?.cancel()
            hold.take()?.cancel()
        }
    }

    /// Connects a socket, for a caller that has reached the peer.
    package func connect(
        _ kind: ChannelKind, to peer: DeviceAddress, port: UInt16,
        completion: @escaping (Result<Descriptor, Errno>) -> Void
    ) -> Registration {
        var pending: ((Result<Descriptor, Errno>) -> Void)? = completion
        var watch: Watch?
        var alarm: Alarm?
        func finish(_ result: Result<Descriptor, Errno>?) {
            watch.take()?.cancel()
            alarm.take()?.cancel()
            if let completion = pending.take(), let result { completion(result) }
        }
        do throws(Errno) {
            let socket = try socket(kind)
            let status = cbt_connect(socket.raw, kind.number, kind.endpoint(peer, port: port))
            if status != 0, errno != EINPROGRESS, errno != EAGAIN { throw Errno(errno) }
            watch = try bluez.loop.watch(socket, for: .write) { _ in
                // The kernel can close a channel without giving a cause.
                let isClosed = socket.pollEvents & POLLHUP != 0
                let error = socket.pendingError ?? (isClosed ? Errno(ECONNRESET) : nil)
                finish(error.map { .failure($0) } ?? .success(socket))
            }
            alarm = Alarm(on: bluez.loop.scheduler) { finish(.failure(Errno(ETIMEDOUT))) }
            alarm?.set(after: Self.connectTime)
        } catch {
            bluez.loop.scheduler.soon { finish(.failure(error)) }
        }
        return Registration { finish(nil) }
    }
}
