import NighCore
import NighMDNS

/// The service "com.example.chat".
let chat = Service(
    id: "com.example.chat", hash: [0x65, 0xd0, 0x3e, 0xd6, 0x2b, 0x88], strategy: .cluster)
let naming = NearbyNaming(chat)
let browse = Question(naming.type, .ptr)

func endpoint(_ text: String) -> EndpointID {
    guard let endpoint = EndpointID(text.utf8) else { preconditionFailure("not four bytes") }
    return endpoint
}

func advertisement(_ id: String, _ info: String = "kitchen") -> Advertisement {
    Advertisement(endpoint: endpoint(id), info: Array(info.utf8))
}

func instance(_ id: String) -> DomainName { naming.instance(of: endpoint(id)) }

func ipv4(_ bytes: UInt8...) -> IPAddress { IPAddress(.v4, bytes) }

func linkLocal(_ number: UInt8) -> IPAddress { IPAddress(.v6, [0xfe, 0x80], ending: [number]) }

/// The place of host `number` on 192.0.2.0/24.
func link(_ index: Int = 2, host number: UInt8, withIPv6: Bool = false) -> LocalLink {
    LocalLink(
        index: index, addresses: [ipv4(192, 0, 2, number)] + (withIPv6 ? [linkLocal(number)] : []),
        subnets: [Subnet(ipv4(192, 0, 2), bits: 24)])
}

/// Another program on link 2.
func neighbour(_ number: UInt8 = 200, port: UInt16 = 5353) -> SocketAddress {
    SocketAddress(ipv4(192, 0, 2, number), port: port, link: 2)
}

/// The records of an advertiser that is not nigh.
struct Stranger {
    var id = "ZZ99"
    var info: String?
    var host = DomainName("stranger.local")
    var addresses = [ipv4(192, 0, 2, 200)]
    var port: UInt16 = 4000

    var pointer: Record { Record(naming.type, .pointer(instance(id))) }
    var service: Record { Record(instance(id), .service(port: port, host: host)) }
    var addressRecords: [Record] { addresses.map { Record(host, .address($0)) } }

    var text: Record {
        Record(instance(id), .text(NearbyNaming.text(info: Array((info ?? id).utf8), address: nil)))
    }

    func announcement(ttl: UInt32 = 4500) -> Message {
        response([pointer, service, text] + addressRecords, ttl: ttl)
    }
}

func response(_ records: [Record], ttl: UInt32 = 120) -> Message {
    Message(answering: records.map { TimedRecord($0, ttl: ttl, flushesCache: $0.type != .ptr) })
}

extension [TimedRecord] {
    var types: [RecordType] { map(\.record.type) }
}
