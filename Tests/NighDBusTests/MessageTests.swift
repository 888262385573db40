import Glibc
import NighBlueZ
import NighCore
import NighDBus
import NighSystem
import TestSupport
import Testing

/// Two connected clients, of which one serves `/thing`.
private struct Pair {
    let world: PrivateBus
    let server: Bus
    let caller: Bus
    let name: String

    init(_ world: PrivateBus) throws {
        self.world = world
        (server, caller) = (world.client(), world.client())
        name = try world.name(of: server)
        try world.name(of: caller)
        serve(BusMethod("Echo", takes: "v") { $0.reply($0.arguments) })
    }

    func serve(_ methods: BusMethod...) {
        let interface = BusInterface("a.b", properties: { ["Size": .uint16(7)] }, methods: methods)
        world.loop.sync { _ = server.export("/thing", [interface]) }
    }

    func call(
        _ member: String, _ arguments: [BusValue] = [], of interface: String = "a.b",
        at path: String = "/thing"
    ) throws -> Result<[BusValue], BusError> {
        try world.call(from: caller, to: name, path, interface, member, arguments)
    }
}

private func nested(_ depth: Int, _ wrap: (BusValue) -> BusValue) -> BusValue {
    (0..<depth).reduce(.byte(0)) { value, _ in wrap(value) }
}

@Suite struct MessageTests {
    @Test func everyTypeCrossesTheBus() throws {
        let value = BusValue.variant(
            .structure([
                .byte(255), .bool(true), .int16(.min), .uint16(.max), .int32(.min), .uint32(.max),
                .int64(.min), .uint64(.max), .double(0.5), .string("Zoë\n\u{ffff}"), .path("/a/b"),
                .bytes([]), .bytes([0, 1]), .strings([]), .paths(["/"]),
                .array(of: "ay", [.bytes([2])]), .properties([:]),
                .dictionary(key: "q", value: "v", [(.uint16(76), .variant(.bytes([3])))]),
            ]))
        try withPrivateBus { world in
            let echoed = try Pair(world).call("Echo", [value]).get()
            #expect("\(echoed)" == "\([value])")
        }
    }

    @Test func aDescriptorArrivesAsACopyThatClosesOnExec() throws {
        try withPrivateBus { world in
            let flag = try Flag()
            let reply = try Pair(world).call("Echo", [.variant(.descriptor(flag.descriptor))]).get()
            let copy = try #require(reply.first?.descriptor)
            #expect(fcntl(copy.raw, F_GETFD) == FD_CLOEXEC)
            #expect(copy.pollEvents & POLLIN == 0)
            flag.raise()
            #expect(copy.pollEvents & POLLIN != 0)
        }
    }

    @Test func whatLibdbusWouldAbortOnIsAnError() throws {
        let flag = try Flag()
        let values: [BusValue] = [
            .string("a\0b"), .path(""), .path("a"), .path("/a/"), .path("/a-b"), .path("/é"),
            .path("/a\0"), .structure([]), .array(of: "", []), .array(of: "ss", []),
            .array(of: "?", []), .array(of: "{sv}", []), .array(of: "s", [.byte(1)]),
            .structure([.array(of: "ss", [])]), .structure([.array(of: "", []), .byte(1)]),
            .structure([.array(of: "(y", []), .array(of: "y)", [])]),
            .dictionary(key: "v", value: "s", []), .dictionary(key: "s", value: "ss", []),
            .dictionary(key: "s", value: "v", [(.string("k"), .byte(1))]),
            .structure(Array(repeating: .byte(0), count: 300)), nested(70, BusValue.variant),
            nested(40) { .structure([$0]) }, .bytes([UInt8](repeating: 0, count: 17 << 20)),
            .array(of: "h", Array(repeating: .descriptor(flag.descriptor), count: 17)),
        ]
        try withPrivateBus { world in
            let pair = try Pair(world)
            var outcomes = try values.flatMap {
                try [pair.call("Echo", [$0]), pair.call("Echo", [.variant($0)])]
            }
            outcomes += try [
                pair.call(""), pair.call("a.b"), pair.call("Echo", of: "ab"),
                pair.call("Echo", at: "thing"),
                pair.call("Echo", at: "/org/freedesktop/DBus/Local"),
                world.call(from: pair.caller, to: "no name", "/thing", "a.b", "Echo"),
            ]
            for outcome in outcomes {
                #expect(outcome.failure?.name == BusError.Name.invalidArguments)
            }
            _ = try pair.call("Echo", [.variant(.byte(1))]).get()
        }
    }

    @Test func randomValuesAreEchoedOrRefused() throws {
        let random = Randomness(seed: 1)
        func type() -> String {
            ["y", "s", "v", "ay", "(y)", "", "yy", "a", "(", "{sv}"][random.number(in: 0...9)]
        }
        func value(_ depth: Int) -> BusValue {
            let parts =
                depth == 0 ? [] : (0..<random.number(in: 0...2)).map { _ in value(depth - 1) }
            return switch random.number(in: 0...5) {
            case 0: .byte(1)
            case 1: .string(String(decoding: random.bytes(3), as: UTF8.self))
            case 2:
                .array(
                    of: random.number(in: 0...1) == 0 ? type() : parts.first?.signature ?? "s",
                    parts)
            case 3: .dictionary(key: type(), value: type(), parts.map { (.byte(0), $0) })
            case 4: .structure(parts)
            default: .variant(parts.first ?? .bool(false))
            }
        }
        try withPrivateBus { world in
            let pair = try Pair(world)
            let outcomes = try (0..<400).map { _ in try pair.call("Echo", [.variant(value(3))]) }
            #expect(
                Set(outcomes.map { $0.failure?.name }) == [nil, BusError.Name.invalidArguments])
        }
    }

    @Test func aRequestIsAnsweredLaterOnceOrFailsWhenDropped() throws {
        try withPrivateBus { world in
            let pair = try Pair(world)
            pair.serve(
                BusMethod("Later") { request in
                    Alarm(on: world.loop.scheduler) {
                        request.fail(BusError("a.Error", "0x80"))
                        request.reply()
                    }.set(after: .milliseconds(1))
                }, BusMethod("Drop") { _ in }, BusMethod("Bad") { $0.reply([.path("bad")]) })
            #expect(try pair.call("Later").failure == BusError("a.Error", "0x80"))
            #expect(try pair.call("Drop").failure?.name == BusError.Name.failed)
            #expect(try pair.call("Bad").failure?.name == BusError.Name.invalidArguments)
        }
    }

    @Test func aCallTimesOutOrIsCanceledAndItsLateReplyIsIgnored() throws {
        try withPrivateBus { world in
            let pair = try Pair(world)
            var held: [BusRequest] = []
            var outcomes: [String?] = []
            pair.serve(BusMethod("Hold") { held.append($0) })
            world.loop.sync {
                for isCanceled in [true, false] {
                    let call = pair.caller.call(
                        pair.name, "/thing", "a.b", "Hold", timeout: .milliseconds(10)
                    ) { outcomes.append($0.failure?.name) }
                    if isCanceled { call.cancel() }
                }
            }
            try world.wait { held.count == 2 && !outcomes.isEmpty }
            world.loop.sync { for request in held { request.reply() } }
            _ = try pair.call("Ping", of: StandardInterface.peer).get()
            #expect(outcomes == [BusError.Name.timedOut])
        }
    }

    @Test func wrongCallsGetTheStandardErrors() throws {
        try withPrivateBus { world in
            let pair = try Pair(world)
            func property(_ member: String, _ arguments: BusValue...) throws -> Result<
                [BusValue], BusError
            > {
                try pair.call(member, arguments, of: StandardInterface.properties)
            }
            #expect(try property("Get", .string("a.b"), .string("Size")).get()[0].integer == 7)
            #expect(
                try property("GetAll", .string("a.b")).get()[0].properties?.keys.first == "Size")
            let outcomes = try [
                BusError.Name.invalidArguments: pair.call("Echo", [.byte(1)]),
                BusError.Name.unknownMethod: pair.call("Other"),
                BusError.Name.unknownObject: pair.call("Echo", at: "/other"),
                BusError.Name.unknownInterface: property("GetAll", .string("c.d")),
                BusError.Name.unknownProperty: property("Get", .string("a.b"), .string("Other")),
                BusError.Name.propertyReadOnly: property(
                    "Set", .string("a.b"), .string("Size"), .variant(.byte(1))),
            ]
            for (name, outcome) in outcomes { #expect(outcome.failure?.name == name) }
        }
    }

    @Test func aManagerListsWhatIsBelowItInTheOrderOfExport() throws {
        try withPrivateBus { world in
            let pair = try Pair(world)
            world.loop.sync {
                _ = pair.server.export("/app", [], managesObjects: true)
                for path in ["/app/z", "/app2", "/app/a/b", "/app/a"] {
                    _ = pair.server.export(path, [BusInterface("a.b")])
                }
                pair.server.export("/app/gone", []).cancel()
            }
            let listing = try pair.call(
                "GetManagedObjects", of: StandardInterface.objectManager, at: "/app")
            #expect(
                try listing.get()[0].entries?.map(\.0.string) == ["/app/z", "/app/a/b", "/app/a"])
        }
    }
}
