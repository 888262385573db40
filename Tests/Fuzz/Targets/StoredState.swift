import NighCore
import NighGATT
import NighProtocol
import TestSupport

struct StoredPeersTarget: Target {
    func seeds() -> [[UInt8]] {
        let peer = RememberedPeer(
            key: Array(0..<32), name: "Zoë", serviceID: "com.example.nigh",
            sinceMilliseconds: 1 << 40)
        return [StoredPeers.encode([peer, peer])]
    }

    func run(_ input: [UInt8]) -> Bool {
        checkRoundTrip(input, decode: StoredPeers.decode, encode: StoredPeers.encode)
    }
}

/// Services are equal only to themselves, so their encodings are compared.
struct RestoredStateTarget: Target {
    func seeds() -> [[UInt8]] {
        let base = "00001000800000805f9b34fb"
        let state = """
            0002 0000180f\(base) 00 0000 0000
            0000180d\(base) 01 0001 0000 0001
              00002a38\(base) 00000002 00000004 0001 0001 01 0001 00002901\(base) 00000003 0000
            0001 0001 0002 6869 0001 0000180f\(base) 0001 0000180f\(base) 0001 63
              0001 ffff 0000 0001 0064 0001 fc 01 00
            """
        return [[UInt8](hex: state)]
    }

    func run(_ input: [UInt8]) -> Bool {
        checkRoundTrip(input) {
            try RestoredState(decoding: $0).encoded
        } encode: {
            $0
        }
    }
}
