import NighClassic
import NighCore
import NighRadio
import NighWire
import TestSupport

private struct BluetoothVectors: Decodable {
    struct Case: Decodable {
        let bleAdvertisement, bleAdvertisementWithExtraFields, bleHeaderOneSlot: String
        let bleFastAdvertisement: String?
    }

    let cases: [Case]
}

/// Service data in each of its forms.
struct BLEAdvertisementTarget: Target {
    func seeds() throws -> [[UInt8]] {
        let vectors: BluetoothVectors = try loadVectors("bluetooth")
        let forms: [String?] = vectors.cases.flatMap {
            [
                $0.bleAdvertisement, $0.bleAdvertisementWithExtraFields, $0.bleHeaderOneSlot,
                $0.bleFastAdvertisement,
            ]
        }
        let binary = forms.compactMap { $0.map { [UInt8](hex: $0) } }
        return binary + binary.map { Array(Base64URL.encode($0).utf8) }
            + [Goodbye(AdvertisementHash(of: [1])).encoded]
    }

    func run(_ input: [UInt8]) -> Bool {
        [
            checkRoundTrip(input, decode: BLEAdvertisement.init(decoding:), encode: \.encoded),
            checkRoundTrip(input, decode: AdvertisementHeader.init(decoding:), encode: \.encoded),
            checkRoundTrip(input, decode: Goodbye.init(decoding:), encode: \.encoded),
        ].contains(true)
    }
}

/// An adapter's name, as it is and also as the bytes under its Base64.
struct ClassicNameTarget: Target {
    private let naming: ClassicNaming

    init() throws { naming = ClassicNaming(try .share) }

    func seeds() -> [[UInt8]] {
        let name = Array(naming.name(for: kitchen).utf8)
        return [name, Base64URL.decode(name) ?? []]
    }

    func run(_ input: [UInt8]) -> Bool {
        let encoded = Array(Base64URL.encode(input).utf8)
        check(Base64URL.decode(encoded) == input, "Base64 changes bytes")
        return [input, encoded].count { name in
            checkRoundTrip(name) {
                naming.advertisement(in: String(decoding: $0, as: UTF8.self))
            } encode: {
                Array(naming.name(for: $0).utf8)
            }
        } > 0
    }
}

/// The answers to one search. Its channels are valid, and each is listed once.
struct SDPTarget: Target {
    func seeds() -> [[UInt8]] {
        let scripts = [
            ["07 0001 0019 0016 3514 360011 090004 350c 3503190100 3505190003 0816 00"],
            ["07 0001 0007 0003 350519 01 ab", "07 0002 0007 0004 00030816 00"],
        ]
        return scripts.map { Script.seed(0, $0.map { [UInt8](hex: $0) }) }
    }

    func run(_ input: [UInt8]) -> Bool {
        var search = SDPSearch(uuid: Array(0..<16))
        for packet in Script(input).steps {
            guard let step = try? search.receive(packet) else { return false }
            guard case .done(let channels) = step else {
                check(Int(search.request[4]) == search.request.count - 5, "a request is malformed")
                continue
            }
            check(
                Set(channels).intersection(1...30).count == channels.count, "a channel is invalid")
            return !channels.isEmpty
        }
        return false
    }
}
