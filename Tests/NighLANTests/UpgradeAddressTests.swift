import NighCore
import NighMDNS
import Testing

@testable import NighLAN

struct UpgradeAddressTests {
    static let own = IPAddress(.v4, [192, 168, 1, 20])
    static let ownV6 = IPAddress(.v6, [0xfd], ending: [20])
    static let automatic = IPAddress(.v4, [169, 254, 0, 20])

    let links = [
        LocalLink(
            index: 1, addresses: [.loopback(.v4)], subnets: [Subnet(.loopback(.v4), bits: 8)]),
        LocalLink(
            index: 2,
            addresses: [IPAddress(.v6, [0xfe, 0x80], ending: [20]), own, automatic, ownV6],
            subnets: [Subnet(own, bits: 24), Subnet(ownV6, bits: 64), Subnet(automatic, bits: 16)]),
    ]

    @Test func neitherLoopbackNorLinkLocalIsOffered() {
        #expect(links.addressesToOffer == [Self.ownV6, Self.own])
    }

    @Test(arguments: [[192, 168, 1, 7], IPAddress(.v6, [0xfd], ending: [7]).bytes])
    func aNeighbourIsCalledThroughItsLink(ip: [UInt8]) throws {
        let targets = links.targets(among: [OfferedAddress(ip: ip, port: 1024)], own: [Self.own])
        #expect(targets == [SocketAddress(try #require(IPAddress(ip)), port: 1024, link: 2)])
    }

    @Test(
        arguments: [
            ([127, 0, 0, 1], 4000), (IPAddress.loopback(.v6).bytes, 4000), ([0, 0, 0, 0], 4000),
            (own.bytes, 4000), ([169, 254, 0, 7], 4000), ([224, 0, 0, 251], 4000),
            ([255, 255, 255, 255], 4000), ([10, 0, 0, 7], 4000), ([198, 51, 100, 7], 4000),
            (IPAddress(.v6, [0xfe, 0x80], ending: [7]).bytes, 4000),
            (IPAddress(.v6, ending: [255, 255, 127, 0, 0, 1]).bytes, 4000),
            ([192, 168, 1, 7], 22), ([192, 168, 1, 7], 0), ([192, 168, 1], 4000), ([], 4000),
        ] as [([UInt8], UInt16)])
    func nothingElseIsCalled(ip: [UInt8], port: UInt16) {
        #expect(links.targets(among: [OfferedAddress(ip: ip, port: port)], own: [Self.own]).isEmpty)
    }
}
