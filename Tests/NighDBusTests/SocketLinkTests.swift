import Glibc
import NighBlueZ
import NighCore
import NighDBus
import NighSystem
import TestSupport
import Testing

/// A pair of local packet sockets stands in for an L2CAP channel.
@Suite struct SocketLinkTests {
    private static let mtu = 100

    private func withLink(_ body: (PrivateBus, SocketLink, Descriptor) throws -> Void) throws {
        try withPrivateBus(started: false) { world in
            var pair: [Int32] = [-1, -1]
            let type = Int32(SOCK_SEQPACKET.rawValue | SOCK_CLOEXEC.rawValue)
            try #require(socketpair(AF_UNIX, type, 0, &pair) == 0)
            let ends = try pair.map { raw in try Descriptor { raw } }
            var patience = timeval(tv_sec: 30, tv_usec: 0)
            setsockopt(
                pair[1], SOL_SOCKET, SO_SNDTIMEO, &patience, socklen_t(MemoryLayout<timeval>.size))
            let link = try world.loop.sync {
                try SocketLink(
                    ends[0], medium: .ble, remoteAddress: "peer", packets: (Self.mtu, Self.mtu),
                    loop: world.loop, beginClosing: { Registration() })
            }
            defer { world.loop.sync { link.close() } }
            try body(world, link, ends[1])
        }
    }

    @Test func packetsAreTakenWhileNobodyReadsAndComeBeforeTheEnd() throws {
        try withLink { world, link, peer in
            // Far more than the socket holds, with empty packets among them.
            let random = Randomness(seed: 1)
            let packets = (0..<5000).map { _ in random.bytes(random.number(in: 0...Self.mtu)) }
            for packet in packets {
                try #require(send(peer.raw, packet, packet.count, 0) == packet.count)
            }
            peer.shutDown()
            var (received, ending): ([UInt8], LinkResult?) = ([], nil)
            world.loop.sync {
                link.onReady = { _ in
                    var buffer = [UInt8](repeating: 0, count: random.number(in: 1...300))
                    switch buffer.withUnsafeMutableBytes(link.read(into:)) {
                    case .moved(let count): received += buffer[..<count]
                    case .wouldBlock: break
                    case let other:
                        ending = other
                        link.watch([])
                    }
                }
                link.watch(.read)
            }
            #expect(try world.value { ending } == .ended)
            #expect(received.elementsEqual(packets.joined()))
        }
    }

    @Test func aWriteIsOnePacketAndLittleIsQueued() throws {
        try withLink { world, link, peer in
            let data = [UInt8](repeating: 7, count: 250)
            var (queued, isWritable) = (0, false)
            world.loop.sync {
                while case .moved(let count) = data.withUnsafeBytes(link.write) { queued += count }
                link.onReady = { _ in
                    isWritable = true
                    link.watch([])
                }
                link.watch(.write)
            }
            #expect((Self.mtu...32 << 10).contains(queued))
            var buffer = data
            for _ in 0..<queued / Self.mtu {
                #expect(recv(peer.raw, &buffer, data.count, 0) == Self.mtu)
            }
            try world.wait { isWritable }
        }
    }
}
