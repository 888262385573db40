import NighCore
import NighCrypto
import NighMDNS
import NighWire
import TestSupport
import Testing

struct NamingTests {
    private struct Vector: Decodable {
        let serviceId, endpointId, endpointInfo, type, name: String
        let pcp: UInt8
        let txt: [String: String]
    }

    private func text(_ strings: String...) -> [[UInt8]] { strings.map { Array($0.utf8) } }

    @Test func matchesTheVectors() throws {
        let vectors: [Vector] = try loadVectors("mdns")
        #expect(!vectors.isEmpty)
        for vector in vectors {
            let naming = NearbyNaming(
                Service(
                    id: vector.serviceId, hash: try Digest.sha256(Array(vector.serviceId.utf8)),
                    strategy: try #require(Strategy(rawValue: vector.pcp))))
            let name = DomainName("\(vector.name).\(vector.type)local")
            let info = [UInt8](hex: vector.endpointInfo)
            let strings = vector.txt.map { Array("\($0)=\($1)".utf8) }
            #expect(naming.instance(of: endpoint(vector.endpointId)).labels == name.labels)
            #expect(naming.endpoint(of: name) == endpoint(vector.endpointId))
            #expect(NearbyNaming.text(info: info, address: nil) == strings)
            #expect(NearbyNaming.info(in: strings) == info)
        }
    }

    @Test(arguments: [
        ("22 41423132 65d03e", true), ("22 41423132 65d03e 00", true),
        ("22 41423132 65d03e 02 aabb 01 ffff", true), ("22 41423132 65d0", false),
        ("22 41423132 65d03e 02 aa", false), ("42 41423132 65d03e 0000", false),
        ("21 41423132 65d03e 0000", false), ("22 41423132 65d03f 0000", false),
    ])
    func readsTheNamesOfOtherImplementations(hex: String, isAccepted: Bool) {
        let name = DomainName("\(Base64URL.encode([UInt8](hex: hex)))._65d03ed62b88._tcp.local")
        #expect(naming.endpoint(of: name) == (isAccepted ? endpoint("AB12") : nil))
    }

    @Test func takesPaddingButNotARenamedInstance() {
        let type = "_65D03ED62B88._tcp.local"
        #expect(naming.endpoint(of: DomainName("IkFCMTJl0D4AAA==.\(type)")) == endpoint("AB12"))
        #expect(naming.endpoint(of: DomainName("IkFCMTJl0D4AAA (2).\(type)")) == nil)
        #expect(naming.endpoint(of: DomainName("IkFCMTJl0D4AAA._http._tcp.local")) == nil)
    }

    @Test func readsText() {
        #expect(NearbyNaming.info(in: text("f=5180", "nn=Yg", "N=YQ", "n=Yg")) == [0x61])
        for strings in [text(), text(""), text("n"), text("n=!")] {
            #expect(NearbyNaming.info(in: strings) == [])
        }
        #expect(NearbyNaming.info(in: text("n=" + String(repeating: "AQEB", count: 44))) == nil)
        let long = (0..<665).map { UInt8($0 % 251) }
        let further = NearbyNaming.text(info: long, address: nil)
        #expect(further.map(\.count) == [177, 178, 178, 178, 178, 17])
        #expect(NearbyNaming.info(in: further) == long)
        #expect(NearbyNaming.address(in: text("ipv4=192.0.2.7")) == ipv4(192, 0, 2, 7))
        for bad in ["IPv4=192.0.2", "IPv4=192.0.2.256", "IPv4=192.0.2.7.x", "IPv4"] {
            #expect(NearbyNaming.address(in: text(bad)) == nil)
        }
    }
}
