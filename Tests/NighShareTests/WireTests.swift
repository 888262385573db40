import NighCore
import NighCrypto
import NighWire
import TestSupport
import Testing

@testable import NighProtocol
@testable import NighShare

@Suite struct WireTests {
    private static let introduction = [UInt8](
        hex: "0801 1223 0801 121f 0a1b 0a05612e747874 1005 1864 2005 2a0a746578742f706c61696e "
            + "3001 3001")

    /// The key whose scalar is 1, and whose point is the curve's generator.
    private func generatorKey() throws -> P256PrivateKey {
        try P256PrivateKey(
            scalar: [1],
            publicKey: P256PublicKey(
                x: [UInt8](hex: "6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296"),
                y: [UInt8](hex: "4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5"))
        )
    }

    @Test func theServiceHasGooglesType() throws {
        #expect(try Service.share.dnsType == "_FC9F5ED42C8A._tcp")
    }

    @Test func framesHaveTheirKnownBytes() throws {
        let vectors: [(ShareFrame, String)] = [
            (.keyResult(.unable), "0801 1206 0804 2a02 0803"),
            (.response(.accept), "0801 1206 0802 1a02 0801"),
            (.response(.noSpace), "0801 1206 0802 1a02 0803"),
            (.cancel, "0801 1202 0806"),
            (.receipt(Bytes([1, 3])), "0801 120c 08e9dc01 cae60d04 12020103"),
        ]
        for (frame, hex) in vectors {
            #expect(frame.encoded.array == [UInt8](hex: hex))
            #expect(try ShareFrame(decoding: Bytes([UInt8](hex: hex))) == frame)
        }
    }

    @Test func anIntroductionHasItsKnownBytes() throws {
        var introduction = Introduction()
        introduction.startTransfer = true
        introduction.files = [
            FileMetadata(
                name: Bytes(Array("a.txt".utf8)), kind: .init(mimeType: "text/plain"),
                payloadID: 100, size: 5, mimeType: Bytes(Array("text/plain".utf8)), id: 1)
        ]
        let body = introduction.encoded.bytes
        #expect(ShareFrame.introduction(body).encoded.array == Self.introduction)
        #expect(try Introduction(decoding: body) == introduction)
    }

    @Test(arguments: [
        ([UInt8](0...5), "8929"), (Array(0...0x1f), "5095"), (Array(0xe0...0xff), "3733"),
    ])
    func pinsMatchGoogles(token: [UInt8], pin: String) {
        #expect(Verification(rawToken: token, isIncoming: false, isSuspect: false).code == pin)
    }

    @Test func endpointInfoHasItsKnownBytes() throws {
        let info = EndpointInfo(type: .laptop, identity: Array(0..<16), name: Array("nigh".utf8))
        #expect(Base64URL.encode(info.encoded) == "BgABAgMEBQYHCAkKCwwNDg8EbmlnaA")
        #expect(try EndpointInfo(decoding: info.encoded + [2, 1, 1, 9, 0, 7]) == info)
        #expect(try EndpointInfo(decoding: [0x32] + Array(0..<16)).name == nil)
        let overrun: [UInt8] = info.encoded + [1, 5, 0]
        let future: [UInt8] = [0x46] + info.encoded.dropFirst()
        for bad in [overrun, future, info.identity] {
            #expect(throws: WireError.self) { try EndpointInfo(decoding: bad) }
        }
    }

    @Test func aNameIsCutAtACharacter() {
        #expect(ShareHost.deviceName(String(repeating: "é", count: 100))?.utf8.count == 112)
        #expect(ShareHost.deviceName(" 猫.local\r\n") == "猫.local")
        #expect(ShareHost.deviceName(" ") == nil)
    }

    @Test func theQRKeyHasItsKnownValues() throws {
        let key = try QRKey(generatorKey())
        #expect(
            key.url
                == "https://quickshare.google/qrcode#key=AAADaxfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY"
        )
        #expect(key.token.hex == "b81f9de8c5eca923f12b153bcaf4a068")
        #expect(key.nameKey.hex == "99a39bd87dc637dfccaa7cec06109a65")
        var hidden = [UInt8](
            hex: "000000000000000000000000 b62b4dd0 c46106f7a00a630eee5f2486855dfc18")
        #expect(key.match(hidden)?.name == Array("nigh".utf8))
        hidden[12] ^= 1
        #expect(key.match(hidden) == nil && key.match([]) == nil && key.match(key.token) != nil)
        for _ in 0..<8 { #expect(try QRKey.fresh().url.split(separator: "=")[1].hasPrefix("AAAC")) }
    }

    @Test func theBeaconHasItsForm() {
        let beacon = Randomness(seed: 1).wakeUpBeacon()
        #expect(beacon.count == 24 && beacon.last == 0)
        #expect(beacon.prefix(14).hex == "fc128e0142000000000000000000")
    }

    @Test func typesAndTitlesAreGuessed() throws {
        #expect(
            ["IMG.JPG", "a.tar.gz", ".png", "x"].map(MIMEType.guess)
                == ["image/jpeg", "application/gzip", MIMEType.unknown, MIMEType.unknown])
        #expect(try MIMEType.checked(" Image/PNG ") == "image/png")
        #expect(throws: NighError.self) { try MIMEType.checked("png") }
        let long = String(repeating: "é", count: 20)
        let items = try Goods().text("HTTPS://me:pw@example.org/a\r\n").text("http://a b\nc")
            .text(long).entries.map(\.item)
        #expect(items.map(\.kind) == [.url, .text, .text])
        #expect(items.map(\.name) == ["example.org", "http://a b c", long.prefix(16) + "…"])
        #expect(items[0].size == 27)
    }

    @Test(arguments: [
        ("../../x", "", "_.._.._x", ""), ("..", "../../etc", "_", "_/_/etc"),
        ("keys", "/.ssh", "keys", "_.ssh"), ("a\0b\u{1b}", "c\\d", "a_b_", "c/d"),
        ("", ".", "file", ""), ("12:30?.png", "", "12:30?.png", ""),
    ])
    func offeredNamesAreMadeSafe(name: String, folder: String, safe: String, safeFolder: String) {
        let path = PayloadPath(offeredName: name.utf8, folder: folder.utf8)
        #expect(path.name == safe && path.folder == safeFolder)
    }

    @Test func mutatedInputIsRefusedOrSafe() throws {
        let randomness = Randomness(seed: 1)
        var accepted = 0
        for _ in 0..<3000 {
            _ = try? EndpointInfo(
                decoding: randomness.mutating([6] + Array(0..<16) + [1, 97, 1, 0]))
            let bytes = Bytes(randomness.mutating(Self.introduction))
            guard case .introduction(let body)? = try? ShareFrame(decoding: bytes),
                let manifest = try? Manifest(Introduction(decoding: body))
            else { continue }
            accepted += 1
            for name in manifest.attachments.map(\.item.name) {
                #expect(!name.utf8.contains(0x2f) && name.unicodeScalars.allSatisfy(\.isPrintable))
            }
        }
        #expect(accepted > 50)
    }
}
