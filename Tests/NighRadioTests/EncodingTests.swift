import NighCore
import NighWire
import TestSupport
import Testing

@testable import NighRadio

struct EncodingTests {
    private struct Vectors: Decodable {
        struct Input: Decodable {
            let serviceId, endpointId, endpointInfo, deviceToken: String
            let bluetoothMac: String?
            let pcp: UInt8
            let psm: UInt16
        }

        struct Case: Decodable {
            let input: Input
            let serviceIdHash, rfcommUuid, bluetoothDeviceName, bleEndpoint,
                bleAdvertisement: String
            let bleAdvertisementWithExtraFields, bloomFilterOfServiceId: String
            let hashOfBleAdvertisement, bleHeaderOneSlot: String
            let bleFastEndpoint, bleFastAdvertisement: String?
            let blePacketIntroduction, blePacketDisconnection, blePacketAck300Bytes: String
        }

        let cases: [Case]
    }

    private let regular = [UInt8](
        hex: "48 fc9f5e 00000015 23 fc9f5e 41423132 04 6e696768 112233445566 00 00 beef 01 0080")
    private let fast = [UInt8](hex: "4a 0a 23 41423132 04 6e696768 beef")
    private let header = [UInt8](hex: "41 64000814020800030000 fe1dc422 0080")
    private let goodbye = [UInt8](hex: "11 01 dec38d85")

    @Test func matchesTheVectors() throws {
        let vectors: Vectors = try loadVectors("bluetooth")
        #expect(vectors.cases.count == 5)
        for vector in vectors.cases {
            let input = vector.input
            let service = service(input.serviceId, try #require(Strategy(rawValue: input.pcp)))
            let local = advertisement(input.endpointId, [UInt8](hex: input.endpointInfo))
            let token = try #require(UInt16(input.deviceToken, radix: 16))
            let psm = input.psm == 0 ? nil : input.psm
            let hash = ServiceHash(service)
            #expect(hash.bytes.hex == vector.serviceIdHash)

            let naming = ClassicNaming(service)
            #expect(try naming.rfcommUUID() == [UInt8](hex: vector.rfcommUuid))
            #expect(naming.name(for: local) == vector.bluetoothDeviceName)
            #expect(naming.advertisement(in: vector.bluetoothDeviceName) == local)

            let address = input.bluetoothMac.flatMap { BluetoothAddress($0) }
            let endpoint = try #require(
                EndpointAdvertisement(local, of: service, classicAddress: address))
            let short = EndpointAdvertisement(local, of: service, isFast: true)
            #expect(endpoint.encoded.hex == vector.bleEndpoint)
            #expect(short?.encoded.hex == vector.bleFastEndpoint)
            let forms = [
                (endpoint, nil, vector.bleAdvertisement),
                (endpoint, psm, vector.bleAdvertisementWithExtraFields),
                (short, nil, vector.bleFastAdvertisement),
            ]
            for case (let inner?, let psm, let hex?) in forms {
                let outer = BLEAdvertisement(inner, token: token, psm: psm)
                #expect(outer.encoded.hex == hex)
                #expect(try BLEAdvertisement(decoding: [UInt8](hex: hex)) == outer)
            }

            let header = AdvertisementHeader(
                services: BloomFilter(of: [Array(service.id.utf8)]),
                hash: AdvertisementHash(of: [UInt8](hex: vector.bleAdvertisement)), psm: psm)
            #expect(header.services.bytes.hex == vector.bloomFilterOfServiceId)
            #expect(header.hash.bytes.hex == vector.hashOfBleAdvertisement)
            #expect(header.encoded.hex == vector.bleHeaderOneSlot)
            #expect(try AdvertisementHeader(decoding: header.encoded) == header)

            for (frame, hex) in [
                (SocketControlFrame(.introduction, service: hash), vector.blePacketIntroduction),
                (SocketControlFrame(.disconnection, service: hash), vector.blePacketDisconnection),
                (
                    SocketControlFrame(.acknowledgement, service: hash, size: 300),
                    vector.blePacketAck300Bytes
                ),
            ] {
                #expect(frame.packet.hex == hex)
                #expect(try SocketControlFrame(decoding: Bytes(frame.packet).dropping(3)) == frame)
            }
        }
    }

    @Test func matchesTheWorkedExamples() throws {
        let local = advertisement("AB12")
        let endpoint = try #require(
            EndpointAdvertisement(
                local, of: sharing, classicAddress: BluetoothAddress("11:22:33:44:55:66")))
        #expect(BLEAdvertisement(endpoint, token: 0xbeef, psm: 0x80).encoded == regular)
        let short = try #require(EndpointAdvertisement(local, of: sharing, isFast: true))
        #expect(BLEAdvertisement(short, token: 0xbeef, psm: nil).encoded == fast)
        #expect(Goodbye(AdvertisementHash(of: regular)).encoded == goodbye)
        #expect(try Goodbye(decoding: goodbye).hashes == [AdvertisementHash(of: regular)])
        #expect(ClassicNaming(sharing).name(for: local) == "I0FCMTL8n14AAAAAAAAABG5pZ2g")
        #expect(
            try ClassicNaming(service("NearbySharing_UPGRADE")).rfcommUUID()
                == [UInt8](hex: "48f969a2-63fa-334c-b27d-72fa06f72374"))

        let decoy = [UInt8](repeating: 0, count: 128)
        let expected = AdvertisementHeader(
            services: BloomFilter(of: [Array(sharing.id.utf8), decoy]),
            hash: AdvertisementHash(of: AdvertisementHash(of: decoy).bytes + regular), psm: 0x80)
        #expect(expected.encoded == header)
        #expect(
            try AdvertisementHeader(decoding: Array("QWQACBQCCAADAAD-HcQiAIA".utf8)) == expected)
        // macOS cuts the name, and the PSM with it.
        let cut = try AdvertisementHeader(decoding: Array("QWQACBQCCAADAAD-HcQi".utf8))
        #expect(cut.hash == expected.hash && cut.psm == nil)
    }

    @Test func murmurMatchesItsPublishedValues() {
        let sentence = Array("The quick brown fox jumps over the lazy dog".utf8)
        #expect(Murmur3.firstWord(of: sentence) == 0xe34b_bc7b_bc07_1b6c)
        #expect(Murmur3.firstWord(of: Array("hello".utf8)) == 0xcbd8_a7b3_41bd_9b02)
        #expect(Murmur3.firstWord(of: []) == 0)
    }

    @Test func takesWhatOtherSendersMayLeaveOutOrAdd() throws {
        func decode(_ hex: String) throws -> BLEAdvertisement {
            try BLEAdvertisement(decoding: [UInt8](hex: hex))
        }
        let bare = try decode("24 fc9f5e 00000010 23 fc9f5e 41423132 01 78 000000000000")
        #expect(bare.token == nil && bare.endpoint.classicAddress == nil)
        let full = try decode("4b 0a 23 41423132 01 78 02 aabb beef 03 0081 02 ffff 99")
        #expect(full.psm == 0x81 && full.endpoint.advertisement == advertisement("AB12", [0x78]))
    }

    @Test(arguments: [
        "68 fc9f5e 00000010 23 fc9f5e 41423132 01 78 000000000000",
        "40 fc9f5e 00000010 23 fc9f5e 41423132 01 78 000000000000",
        "48 fc9f5e ffffffff 23 fc9f5e 41423132 01 78 000000000000",
        "48 fc9f5e 00000010 24 fc9f5e 41423132 01 78 000000000000",
        "48 fc9f5e 00000010 43 fc9f5e 41423132 01 78 000000000000",
        "48 fc9f5e 00000010 23 aaaaaa 41423132 01 78 000000000000",
        "4a 18 23 41423132 12 787878787878787878787878787878787878",
        "4a 07 23 41423132 01 78 beef 01 00",
    ])
    func refusesAMalformedAdvertisement(hex: String) {
        #expect(throws: WireError.self) { try BLEAdvertisement(decoding: [UInt8](hex: hex)) }
    }

    @Test func aNameOfAnotherServiceOrStrategyIsNobody() {
        let name = ClassicNaming(sharing).name(for: advertisement("AB12"))
        #expect(ClassicNaming(service("other")).advertisement(in: name) == nil)
        #expect(ClassicNaming(service(sharing.id, .star)).advertisement(in: name) == nil)
        for other in ["", "Pixel 9", "é", String(name.dropLast(2))] {
            #expect(ClassicNaming(sharing).advertisement(in: other) == nil)
        }
    }

    @Test func whateverSurvivesMutationEncodesToItself() throws {
        let random = Randomness(seed: 6)
        let naming = ClassicNaming(sharing)
        let name = try #require(Base64URL.decode(naming.name(for: advertisement("AB12")).utf8))
        var survivors = 0
        for original in [regular, fast, header, goodbye, name] {
            let cuts = (0..<original.count).map { Array(original.prefix($0)) }
            for data in cuts + (0..<1000).map({ _ in random.mutating(original) }) {
                if let value = try? BLEAdvertisement(decoding: data) {
                    #expect(try BLEAdvertisement(decoding: value.encoded) == value)
                    survivors += 1
                }
                if let value = try? AdvertisementHeader(decoding: data) {
                    #expect(try AdvertisementHeader(decoding: value.encoded) == value)
                }
                if let value = try? Goodbye(decoding: data) {
                    #expect(try Goodbye(decoding: value.encoded) == value)
                }
                if let value = naming.advertisement(in: Base64URL.encode(data)) {
                    #expect(naming.advertisement(in: naming.name(for: value)) == value)
                }
            }
        }
        #expect(survivors > 100)
    }
}
