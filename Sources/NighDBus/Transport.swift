import CDBus
import Glibc
import NighCore
import NighSystem

/// One private libdbus connection, driven by the loop.
final class Transport {
    /// Called when messages may have come, the queue may have drained, or the bus may be gone.
    var onActivity: (() -> Void)?

    private let connection: OpaquePointer
    private let scheduler: Scheduler
    private var socket: Descriptor?
    private var watch: Watch?
    /// libdbus has one for reading and one for writing.
    private var libraryWatches: [OpaquePointer] = []

    /// Loads the library and connects, which blocks while a hung bus's backlog is full.
    static func connect(to address: String) -> Result<OpaquePointer, BusOutage> {
        guard cdbus_load() else { return .failure(.noLibrary) }
        var error = DBusError()
        dbus_error_init(&error)
        defer { dbus_error_free(&error) }
        if let connection = dbus_connection_open_private(address, &error) {
            dbus_connection_set_exit_on_disconnect(connection, 0)
            return .success(connection)
        }
        let (name, message) = (String(cString: error.name), String(cString: error.message))
        return .failure(name == BusError.Name.accessDenied ? .denied(message) : .absent(message))
    }

    static func discard(_ connection: OpaquePointer) {
        dbus_connection_close(connection)
        dbus_connection_unref(connection)
    }

    init(owning connection: OpaquePointer, loop: EventLoop) throws(Errno) {
        self.connection = connection
        scheduler = loop.scheduler
        var raw: Int32 = -1
        _ = dbus_connection_get_socket(connection, &raw)
        // libdbus closes its own whenever the bus goes, and the number could then be reused.
        let socket = try Descriptor(duplicating: raw)
        self.socket = socket
        watch = try loop.watch(socket, for: []) { [weak self] in self?.serve($0) }
        let isSet = dbus_connection_set_watch_functions(
            connection,
            { watch, user in
                Transport.from(user)?.change { if let watch { $0.append(watch) } }
                return 1
            },
            { watch, user in Transport.from(user)?.change { $0.removeAll { $0 == watch } } },
            { _, user in Transport.from(user)?.change { _ in } },
            Unmanaged.passUnretained(self).toOpaque(), nil)
        guard isSet != 0 else { throw Errno(ENOMEM) }
    }

    deinit {
        close()
        dbus_connection_unref(connection)
    }

    var isConnected: Bool { dbus_connection_get_is_connected(connection) != 0 }
    var outgoingBytes: Int { dbus_connection_get_outgoing_size(connection) }

    /// Writes what the socket takes, queues the rest, and returns the serial number.
    @discardableResult
    func send(_ message: consuming Message) throws(BusError) -> UInt32 {
        var serial: UInt32 = 0
        let wasBehind = watch?.interest.contains(.write) == true
        try allocate(dbus_connection_send(connection, message.raw, &serial))
        // Sending also writes what was waiting, and then the loop would have nothing to report.
        if wasBehind, watch?.interest.contains(.write) != true { reportSoon() }
        return serial
    }

    func receive() -> Message? {
        guard let raw = dbus_connection_pop_message(connection) else { return nil }
        return Message(owning: raw)
    }

    func close() {
        onActivity = nil
        watch.take()?.cancel()
        // The bus must see the end even if a forked child holds a copy.
        if let socket = socket.take() { shutdown(socket.raw, Int32(SHUT_RDWR)) }
        _ = dbus_connection_set_watch_functions(connection, nil, nil, nil, nil, nil)
        dbus_connection_close(connection)
    }

    private static func from(_ user: UnsafeMutableRawPointer?) -> Transport? {
        user.map { Unmanaged<Transport>.fromOpaque($0).takeUnretainedValue() }
    }

    /// Runs under libdbus's lock, so it must not call the connection.
    private func change(_ edit: (inout [OpaquePointer]) -> Void) {
        edit(&libraryWatches)
        guard let watch else { return }
        watch.interest = libraryWatches.reduce([]) { $0.union(Self.interest(of: $1)) }
        if libraryWatches.isEmpty { reportSoon() }
    }

    private func reportSoon() { scheduler.soon { [weak self] in self?.onActivity?() } }

    /// `DBUS_WATCH_READABLE` and `DBUS_WATCH_WRITABLE` have the values of `Readiness`.
    private static func interest(of watch: OpaquePointer) -> Readiness {
        guard dbus_watch_get_enabled(watch) != 0 else { return [] }
        return Readiness(rawValue: UInt8(dbus_watch_get_flags(watch) & 3))
    }

    private func serve(_ ready: Readiness) {
        // Handling one may free the other.
        for watch in libraryWatches where libraryWatches.contains(watch) {
            let wanted = Self.interest(of: watch).intersection(ready)
            if !wanted.isEmpty { _ = dbus_watch_handle(watch, UInt32(wanted.rawValue)) }
        }
        onActivity?()
    }
}
