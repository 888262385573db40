import Glibc
import NighBlueZ
import NighCore
import NighDBus
import NighSystem
import Testing

@Suite struct ConnectionTests {
    @Test func aMissingBusIsKnownAtOnceAndJoinedWhenItComes() throws {
        try withPrivateBus(started: false) { world in
            let bus = Bus(loop: world.loop, log: .silent, address: world.address)
            defer { world.loop.sync { bus.terminate() } }
            world.loop.sync {
                bus.start()
                #expect(bus.state == .down(.absent("\(world.socketPath) does not exist")))
            }
            try world.start()
            try world.name(of: bus)
        }
    }

    @Test(arguments: ["tcp:host=localhost,port=1", "autolaunch:", "unix:path=/a;unixexec:path=x"])
    func otherTransportsAreRefusedUnopened(address: String) throws {
        try withPrivateBus(started: false) { world in
            world.loop.sync {
                let bus = Bus(loop: world.loop, log: .silent, address: address)
                bus.start()
                #expect("\(bus.state)".contains("not a unix: address"))
                bus.terminate()
            }
        }
    }

    @Test func callsFailWhenTheBusGoesAndExportsReturnWithIt() throws {
        try withPrivateBus { world in
            let (server, caller) = (world.client(), world.client())
            var held: [BusRequest] = []
            var outcome: Result<[BusValue], BusError>?
            let name = try world.name(of: server)
            try world.name(of: caller)
            world.loop.sync {
                let methods = [
                    BusMethod("Hold") { held.append($0) }, BusMethod("Go") { $0.reply() },
                ]
                _ = server.export("/a", [BusInterface("a.b", methods: methods)])
                caller.call(name, "/a", "a.b", "Hold") { outcome = $0 }
            }
            try world.wait { held.count == 1 }
            world.stopDaemon()
            #expect(try world.value { outcome }.failure?.name == BusError.Name.disconnected)
            try world.wait { if case .down = server.state { true } else { false } }

            try world.start()
            let newName = try world.name(of: server)
            try world.name(of: caller)
            world.loop.sync { held.removeLast().reply() }
            _ = try world.call(from: caller, to: newName, "/a", "a.b", "Go").get()
        }
    }

    @Test func aHungBusIsReportedAndJoinedWhenItWakes() throws {
        try withPrivateBus { world in
            world.signal(SIGSTOP)
            let bus = world.client()
            try world.wait { bus.state == .down(.silent) }
            world.signal(SIGCONT)
            try world.name(of: bus)
        }
    }

    /// libdbus's `connect` blocks here.
    @Test func aFullBacklogBlocksNeitherTheLoopNorClosing() throws {
        try withPrivateBus(started: false) { world in
            let address =
                withUnsafeBytes(of: sa_family_t(AF_UNIX), Array.init) + world.socketPath.utf8
            func socket(_ action: (Int32, UnsafePointer<sockaddr>, socklen_t) -> Int32) throws
                -> Descriptor
            {
                let made = try Descriptor.socket(domain: AF_UNIX, SOCK_STREAM)
                let status = address.withUnsafeBytes { bytes in
                    bytes.assumingMemoryBound(to: sockaddr.self).baseAddress.map {
                        action(made.raw, $0, socklen_t(bytes.count))
                    }
                }
                try #require(status == 0)
                return made
            }
            let listener = try socket { bind($0, $1, $2) | listen($0, 0) }
            let waiting = try socket { connect($0, $1, $2) }
            let bus = world.client()
            try withExtendedLifetime((listener, waiting)) {
                try world.wait { bus.state == .down(.silent) }
                world.loop.sync { bus.terminate() }
            }
        }
    }

    @Test func whatABusyBusHasNotTakenIsCountedBoundedAndDeliveredInOrder() throws {
        try withPrivateBus { world in
            let (sender, receiver) = (world.client(), world.client())
            let name = try world.name(of: receiver)
            try world.name(of: sender)
            var (sent, received, isDrained): (UInt32, [Int], Bool) = (0, [], false)
            world.signal(SIGSTOP)
            world.loop.sync {
                receiver.onSignal = {
                    if $0.member == "N" { received += [$0.arguments[0].integer ?? -1] }
                }
                let filler = BusValue.bytes([UInt8](repeating: 0, count: 32 << 10))
                let error = #expect(throws: BusError.self) {
                    while sent < 1000 {
                        try sender.emit("/a", "a.b", "N", [.uint32(sent), filler], to: name)
                        sent += 1
                    }
                }
                #expect(error?.name == BusError.Name.limitsExceeded)
                #expect((8 << 20..<9 << 20).contains(sender.outgoingBytes))
                _ = sender.whenDrained { isDrained = true }
            }
            world.loop.sync { #expect(!isDrained) }
            world.signal(SIGCONT)
            try world.wait { isDrained && received.count == sent }
            #expect(received == Array(0..<Int(sent)))
        }
    }

    @Test func theHostsSIGPIPEIsLeftAlone() throws {
        func disposition() -> Int {
            var action = sigaction()
            sigaction(SIGPIPE, nil, &action)
            return unsafeBitCast(action.__sigaction_handler.sa_handler, to: Int.self)
        }
        let previous = signal(SIGPIPE, SIG_DFL)
        defer { signal(SIGPIPE, previous) }
        try withPrivateBus { world in
            let bus = world.client()
            try world.name(of: bus)
            // Under the lock, so that the write comes before the loop has seen the end.
            world.loop.sync {
                world.stopDaemon()
                try? bus.emit("/a", "a.b", "C", [])
            }
            try world.wait { if case .down = bus.state { true } else { false } }
            #expect(disposition() == 0)
        }
    }
}
