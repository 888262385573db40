import NighCore
import NighLAN
import NighMDNS
import Testing

struct InputTests {
    @Test(
        arguments: [
            ([], ["lo", "eth0", "enp1s0", "docker0"]), (["lo"], ["lo"]), ([" ETH0\r\n"], ["eth0"]),
            (["e*"], ["eth0", "enp1s0"]), (["! docker*"], ["lo", "eth0", "enp1s0"]),
            (["!eth0", "e*", "lo"], ["lo", "enp1s0"]), (["*", "!*"], []), (["eth"], []),
        ] as [([String], [String])])
    func patternsChooseInterfaces(patterns: [String], chosen: [String]) throws {
        let filter = try InterfaceFilter(patterns: patterns)
        #expect(["lo", "eth0", "enp1s0", "docker0"].filter(filter.allows) == chosen)
    }

    @Test(arguments: [
        (" ", "has no name"), ("!", "has no name"), ("e*0", "only at its end"),
        ("lo,eth0", "single name"), ("lo eth0", "single name"), ("sixteen-letters0", "too long"),
    ])
    func aBadPatternIsExplained(pattern: String, cause: String) {
        let error = #expect(throws: NighError.self) { try InterfaceFilter(patterns: [pattern]) }
        #expect(error?.code == .invalidArgument && error?.message.contains(cause) == true)
    }

    @Test(arguments: [
        (" 192.0.2.7:4000\r\n", IPAddress(.v4, [192, 0, 2, 7]), 0),
        ("[2001:DB8::7]:4000", IPAddress(.v6, [0x20, 1, 0x0d, 0xb8], ending: [7]), 0),
        ("[::ffff:192.0.2.7]:4000", IPAddress(.v4, [192, 0, 2, 7]), 0),
        ("[fe80::7%lo]:4000", IPAddress(.v6, [0xfe, 0x80], ending: [7]), 1),
        ("[fe80::7%1]:4000", IPAddress(.v6, [0xfe, 0x80], ending: [7]), 1),
    ])
    func addressesParse(text: String, ip: IPAddress, link: Int) throws {
        #expect(try SocketAddress(parsing: text) == SocketAddress(ip, port: 4000, link: link))
    }

    @Test(arguments: [
        ("", "no port"), ("192.0.2.7", "no port"), ("[::1]", "no port"),
        ("192.0.2.7:", "1 to 65535"), ("192.0.2.7:0", "1 to 65535"),
        ("192.0.2.7:65536", "1 to 65535"), (":4000", "not a numeric"), ("[]:1", "not a numeric"),
        ("kitchen.local:4000", "not looked up"), ("192.0.2:4000", "not a numeric"),
        ("2001:db8::7:4000", "square brackets"), ("[:1", "not a numeric"),
        ("[fe80::7]:4000", "needs %"), ("[fe80::7%nothing9]:4000", "does not exist"),
        ("224.0.0.251:4000", "one device"), ("0.0.0.0:4000", "one device"),
        ("[ff02::fb]:4000", "one device"),
    ])
    func aBadAddressIsExplained(text: String, cause: String) {
        let error = #expect(throws: NighError.self) { try SocketAddress(parsing: text) }
        #expect(error?.code == .invalidArgument && error?.message.contains(cause) == true)
    }

    @Test func anAddressDoesNotEndAtANul() {
        #expect(throws: NighError.self) { try SocketAddress(parsing: "127.0.0.1\0x:4000") }
    }
}
