import Glibc
import NighCore
import NighSystem

/// Why there is no connection to the bus. The text is a detail for a message.
package enum BusOutage: Error, Equatable {
    case noLibrary
    case absent(String)
    case denied(String)
    /// It is there, and does not answer.
    case silent
    /// It closed a working connection.
    case lost
}

/// Opens connections on a passing thread, since libdbus can do that only by blocking.
final class Connector {
    private static let standardAddress = "unix:path=/run/dbus/system_bus_socket"

    let address: String
    private let loop: EventLoop
    private var completion: ((Result<Transport, BusOutage>) -> Void)?
    /// A thread that is stuck serves the next attempt too, so that there is never a second.
    private var isRunning = false

    init(address: String?, loop: EventLoop) {
        let chosen = address ?? HostProcess.variable("DBUS_SYSTEM_BUS_ADDRESS") ?? ""
        self.address = chosen.isEmpty ? Self.standardAddress : chosen
        self.loop = loop
    }

    /// Throws what can be told without loading libdbus, which is all that a machine with no bus
    /// then pays.
    func open(completion: @escaping (Result<Transport, BusOutage>) -> Void) throws(BusOutage) {
        try checkAddress()
        if !isRunning {
            nonisolated(unsafe) let connector = self
            do {
                try NativeThread(name: "nigh-bus") { [address, loop] in
                    let result = Transport.connect(to: address)
                    loop.post { connector.finish(result) }
                }.detach()
            } catch {
                throw .absent("cannot start a thread: \(error)")
            }
        }
        isRunning = true
        self.completion = completion
    }

    func cancel() { completion = nil }

    private func checkAddress() throws(BusOutage) {
        // Other transports would look up names or start programs.
        guard address.split(separator: ";").allSatisfy({ $0.hasPrefix("unix:") }) else {
            throw .absent("DBUS_SYSTEM_BUS_ADDRESS is \(address.quoted), not a unix: address")
        }
        let prefix = "unix:path="
        guard address.hasPrefix(prefix), !address.contains(where: { "%;".contains($0) }) else {
            return
        }
        let path = String(address.dropFirst(prefix.count).prefix { $0 != "," })
        if access(path, F_OK) != 0, errno == ENOENT { throw .absent("\(path) does not exist") }
    }

    private func finish(_ result: Result<OpaquePointer, BusOutage>) {
        isRunning = false
        guard let completion = completion.take() else {
            if case .success(let connection) = result { Transport.discard(connection) }
            return
        }
        completion(
            result.flatMap { connection in
                Result { () throws(Errno) in try Transport(owning: connection, loop: loop) }
                    .mapError { .absent($0.description) }
            })
    }
}
