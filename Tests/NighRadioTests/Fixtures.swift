import NighCore
import NighCrypto
import NighRadio
import Testing

func service(_ id: String, _ strategy: Strategy = .pointToPoint) -> Service {
    Service(id: id, hash: try! Digest.sha256(Array(id.utf8)), strategy: strategy)
}

func advertisement(_ endpoint: String, _ info: [UInt8] = Array("nigh".utf8)) -> Advertisement {
    Advertisement(endpoint: EndpointID(endpoint.utf8)!, info: info)
}

/// The service of the worked examples. Its hash is fc9f5e.
let sharing = service("NearbySharing")

/// A frame after its length, as a connection writes it.
func framed(_ body: [UInt8]) -> [UInt8] {
    withUnsafeBytes(of: UInt32(body.count).bigEndian) { Array($0) } + body
}

extension SocketSession {
    func receive(hex: String) throws { try receive(Bytes([UInt8](hex: hex))) }

    @discardableResult func write(_ bytes: some Collection<UInt8>) -> Int {
        Array(bytes).withUnsafeBytes(socket.write)
    }

    func read(atMost limit: Int = .max) -> [UInt8] {
        var bytes = [UInt8](repeating: 0, count: min(limit, socket.unreadCount))
        let count = bytes.withUnsafeMutableBytes(socket.read)
        #expect(count == bytes.count)
        return bytes
    }

    /// Everything that it has to send now.
    var datagrams: [[UInt8]] { Array(AnyIterator(nextDatagram)) }
}

func bytes(_ hex: String...) -> [[UInt8]] { hex.map { [UInt8](hex: $0) } }
