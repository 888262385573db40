import Glibc
import NighCore
import NighDBus
import NighSystem
import Testing

/// A dbus-daemon of the test's own, and one loop for all of its clients.
final class PrivateBus {
    let loop: EventLoop
    let directory: String
    private var daemon: pid_t?
    private var clients: [Bus] = []

    var socketPath: String { directory + "/bus" }
    var address: String { "unix:path=" + socketPath }

    init() throws {
        var template = Array("/tmp/nigh-bus-XXXXXX".utf8CString)
        directory = try #require(
            template.withUnsafeMutableBufferPointer { buffer in
                buffer.baseAddress.flatMap(mkdtemp).map { String(cString: $0) }
            })
        loop = try EventLoop()
    }

    /// `rules` follow a policy that allows everything.
    func start(rules: String = "") throws {
        let configuration = """
            <busconfig><listen>\(address)</listen><auth>EXTERNAL</auth>
            <policy context="default"><allow own="*"/><allow send_destination="*"/>
            <allow receive_sender="*"/>\(rules)</policy></busconfig>
            """
        let file = try #require(fopen(directory + "/bus.conf", "we"))
        fputs(configuration, file)
        fclose(file)
        let words = ["dbus-daemon", "--nofork", "--config-file=\(directory)/bus.conf"]
        let arguments = words.map { strdup($0) }
        defer { for argument in arguments { free(argument) } }
        var child: pid_t = 0
        try #require(posix_spawnp(&child, words[0], nil, nil, arguments + [nil], [nil]) == 0)
        daemon = child
        try wait { access(socketPath, F_OK) == 0 }
    }

    func signal(_ number: Int32) { if let daemon { kill(daemon, number) } }

    func stopDaemon() {
        signal(SIGKILL)
        if let daemon = daemon.take() { waitpid(daemon, nil, 0) }
        unlink(socketPath)
    }

    func close() {
        loop.sync { for client in clients { client.terminate() } }
        loop.stop()
        stopDaemon()
        unlink(directory + "/bus.conf")
        rmdir(directory)
    }

    /// One that has been started, and admits everyone.
    func client() -> Bus {
        loop.sync {
            let bus = Bus(loop: loop, log: .silent, address: address)
            bus.admits = { _ in true }
            bus.start()
            clients.append(bus)
            return bus
        }
    }

    /// Its unique name, once it is connected.
    @discardableResult
    func name(of bus: Bus) throws -> String {
        try value { if case .connected(let name) = bus.state { name } else { nil } }
    }

    /// The first value of `probe`, which runs under the loop's lock.
    func value<Value>(sourceLocation: SourceLocation = #_sourceLocation, of probe: () -> Value?)
        throws -> Value
    {
        let end = loop.scheduler.now + .seconds(30)
        var value = loop.sync(probe)
        while value == nil, loop.scheduler.now < end {
            usleep(1000)
            value = loop.sync(probe)
        }
        return try #require(value, sourceLocation: sourceLocation)
    }

    func wait(sourceLocation: SourceLocation = #_sourceLocation, until condition: () -> Bool) throws
    {
        _ = try value(sourceLocation: sourceLocation) { condition() ? true : nil }
    }

    func call(
        from bus: Bus, to name: String, _ path: String, _ interface: String, _ member: String,
        _ arguments: [BusValue] = [], timeout: Duration = .seconds(25)
    ) throws -> Result<[BusValue], BusError> {
        var outcome: Result<[BusValue], BusError>?
        loop.sync {
            _ = bus.call(name, path, interface, member, arguments, timeout: timeout) {
                outcome = $0
            }
        }
        return try value { outcome }
    }
}

func withPrivateBus(started: Bool = true, _ body: (PrivateBus) throws -> Void) throws {
    let bus = try PrivateBus()
    defer { bus.close() }
    if started { try bus.start() }
    try body(bus)
}
