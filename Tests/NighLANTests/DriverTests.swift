import NighCore
import NighLAN
import Testing

// Each test blocks its thread while it waits.
@Suite(.serialized) struct DriverTests {
    @Test func aRouteOutlivesDiscovery() throws {
        try withStations { advertiser, discoverer in
            let port = try advertiser.advertise(advertisement("AB12"))
            try discoverer.loop.sync(discoverer.driver.startDiscovery)
            let found = try discoverer.wait { discoverer.found.first }
            #expect(try found.advertisement == advertisement("AB12"))
            discoverer.loop.sync(discoverer.driver.stopDiscovery)

            #expect(try discoverer.dial(found.route).get().remoteAddress == "127.0.0.1:\(port)")
            #expect(try advertiser.wait { advertiser.links.first }.medium == .lan)
            #expect(discoverer.loop.sync { discoverer.lost.isEmpty && discoverer.failures.isEmpty })
        }
    }

    @Test func aConflictAsksForANewIDAndThePortStays() throws {
        try withStations { first, second in
            let port = try second.advertise(advertisement("CD34"))
            try first.advertise(advertisement("AB12"))
            try second.loop.sync { try second.driver.startAdvertising(advertisement("AB12")) }
            #expect(try second.wait { second.conflicts > 0 ? second.ports : nil } == [port])

            second.loop.sync(second.driver.stopAdvertising)
            #expect(try second.advertise(advertisement("EF56")) == port)
            #expect(first.loop.sync { first.conflicts } == 0)
        }
    }

    @Test func aStoppedDriverKeepsNoAlarmAndRefusesCalls() throws {
        try withStations { station, caller in
            let port = try station.advertise(advertisement("AB12"))
            try station.loop.sync {
                try station.driver.startDiscovery()
                station.driver.stopAdvertising()
                station.driver.stopDiscovery()
                #expect(station.loop.scheduler.nextDeadline == nil)
            }
            let failure = try #require(try caller.dial("127.0.0.1:\(port)").failure)
            #expect(failure.reason == .unreachable)
            #expect(failure.message.contains("127.0.0.1:\(port) (Connection refused)"))
        }
    }

    @Test func aCanceledDialNeverCompletes() throws {
        try withStations { station, caller in
            let address = "127.0.0.1:\(try station.advertise(advertisement("AB12")))"
            var completions = 0
            try caller.loop.sync {
                try caller.driver.route(to: address)?.dial { _ in completions += 1 }.cancel()
            }
            _ = try caller.dial(address).get()
            #expect(caller.loop.sync { completions } == 0)
        }
    }

    /// The closing side has unread input, to which the kernel would answer with a reset.
    @Test func closingDeliversWhatWasWritten() throws {
        try withStations { server, client in
            let port = try server.advertise(advertisement("AB12"))
            let writer = try client.dial("127.0.0.1:\(port)").get()
            let reader = try server.wait { server.links.first }
            var buffer = [UInt8](repeating: 7, count: 1 << 16)
            let sendToWriter = { server.loop.sync { [UInt8]([1]).withUnsafeBytes(reader.write) } }
            #expect(sendToWriter() == .moved(1))

            var written = 0
            client.loop.sync {
                while case .moved(let count) = buffer.withUnsafeBytes(writer.write) {
                    written += count
                }
                writer.close()
                writer.close()
            }
            #expect(sendToWriter() == .moved(1))

            var received = 0
            let last = try server.wait { () -> LinkResult? in
                let result = buffer.withUnsafeMutableBytes(reader.read)
                guard case .moved(let count) = result else {
                    return result == .wouldBlock ? nil : result
                }
                received += count
                return nil
            }
            #expect(last == .ended)
            #expect(received == written && written > 0)
        }
    }
}
