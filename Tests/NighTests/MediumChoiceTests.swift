import Foundation
import Nigh
import Testing

/// The tests run with no system bus, as on a machine without Bluetooth.
@Suite struct MediumChoiceTests {
    @Test(arguments: [nil, [.lan, .classic, .ble], [.lan, .bleGATT]] as [Set<Medium>?])
    func theLANCarriesOnAndOnlyNamedMediumsAreMissed(mediums: Set<Medium>?) async throws {
        let service = UUID().uuidString
        let alice = try Party(service: service, mediums: mediums)
        let bob = try Party(service: service, mediums: mediums)
        try bob.advertiser.startAdvertising()
        try alice.discoverer.startDiscovery()
        try await alice.wait { !$0.found.isEmpty }
        let found = alice.seen.found[0]
        #expect(found.mediums == [.lan] && found.signalStrength == nil)
        #expect(throws: NighError.self) { try alice.manager.medium(of: found.id) }
        try alice.discoverer.requestConnection(to: found.id)
        let missing = (mediums ?? []).subtracting([.lan])
        for party in [alice, bob] {
            try await party.wait { !$0.states.isEmpty && $0.mediumErrors.count >= missing.count }
            #expect(try party.manager.medium(of: party.peer) == .lan)
            #expect(Set(party.seen.mediumErrors) == missing)
        }
    }

    @Test func anAdapterOrAStateDirectoryThatCannotBeIsRefused() {
        var (first, second) = (Options(), Options())
        first.adapter = "wlan0"
        second.stateDirectory = ""
        for options in [first, second] {
            let error = #expect(throws: NighError.self) {
                try ConnectionManager(serviceID: "com.example.nigh", options: options)
            }
            #expect(error?.code == .invalidArgument)
        }
    }
}
