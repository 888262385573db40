import NighCore
import NighRadio

/// Which devices advertise the service, going by the names that inquiry brings. It does no I/O.
///
/// A name cannot always be believed. bluetoothd keeps the last one on disk, and does not ask again
/// when a device is heard over LE or sends only the start of a long name. So each new name is
/// checked with the device itself. A doubtful one counts only after that, and is checked again
/// from time to time.
package struct ClassicDirectory {
    package struct Sighting {
        package let name: String?
        /// It lists the service's UUID.
        package let listsService: Bool
        package let isHeardOverLE: Bool

        package init(name: String?, listsService: Bool = false, isHeardOverLE: Bool = false) {
            self.name = name
            self.listsService = listsService
            self.isHeardOverLE = isHeardOverLE
        }
    }

    package enum Change: Equatable {
        case found(Advertisement, at: BluetoothAddress)
        case lost(EndpointID)
    }

    private struct Entry {
        /// As bluetoothd has it.
        var name: String?
        var advertisement: Advertisement?
        var isDoubtful = false
        /// Nil if this name has had none.
        var roundsSinceCheck: Int?
        var silentRounds = 0

        /// Positive if a check is due.
        var urgency: Int {
            roundsSinceCheck.map { isDoubtful ? $0 + 1 - roundsBetweenChecks : 0 } ?? .max
        }
    }

    package static let deviceLimit = 256
    /// The most of a name that Linux puts in an inquiry response.
    private static let wholeNameLimit = 48
    /// Inquiry misses a device now and then.
    private static let silentRoundLimit = 2
    private static let roundsBetweenChecks = 2

    private let naming: ClassicNaming
    private var entries: [BluetoothAddress: Entry] = [:]
    private var reported: [EndpointID: (advertisement: Advertisement, at: BluetoothAddress)] = [:]

    package init(_ naming: ClassicNaming) { self.naming = naming }

    /// A device that should be checked now, if any. New ones come first.
    package var nextToCheck: BluetoothAddress? {
        entries.filter { $0.value.urgency > 0 }.max { $0.value.urgency < $1.value.urgency }?.key
    }

    package func endpoint(at address: BluetoothAddress) -> EndpointID? {
        guard let endpoint = entries[address]?.advertisement?.endpoint else { return nil }
        return reported[endpoint]?.at == address ? endpoint : nil
    }

    package mutating func hear(_ sighting: Sighting, from address: BluetoothAddress) -> [Change] {
        let advertisement = sighting.name.flatMap(naming.advertisement(in:))
        guard advertisement != nil || sighting.listsService else { return forget(address) }
        guard entries[address] != nil || entries.count < Self.deviceLimit else { return [] }
        var entry = entries[address] ?? Entry()
        let before = entry.advertisement
        let isDoubtful =
            advertisement == nil || sighting.isHeardOverLE
            || sighting.name?.utf8.count ?? 0 > Self.wholeNameLimit
        if sighting.name == entry.name {
            entry.isDoubtful = entry.isDoubtful || isDoubtful
        } else {
            // A name that changes while its device is known has come from the air.
            if !isDoubtful || entry.name != nil { entry.advertisement = advertisement }
            (entry.name, entry.isDoubtful, entry.roundsSinceCheck) = (
                sighting.name, isDoubtful, nil
            )
        }
        entries[address] = entry
        return settle(address, before: before)
    }

    /// `name` is the device's own answer, or nil if it gave none.
    package mutating func finishCheck(of address: BluetoothAddress, name: String?) -> [Change] {
        guard var entry = entries[address] else { return [] }
        let before = entry.advertisement
        if name != nil, name != entry.name { entry.isDoubtful = true }
        if entry.isDoubtful { entry.advertisement = name.flatMap(naming.advertisement(in:)) }
        entry.roundsSinceCheck = name == nil ? Self.roundsBetweenChecks - 1 : 0
        entries[address] = entry
        return settle(address, before: before)
    }

    package mutating func endRound(wasHeard: (BluetoothAddress) -> Bool) -> [Change] {
        Array(entries.keys).flatMap { address -> [Change] in
            guard var entry = entries[address] else { return [] }
            entry.silentRounds = wasHeard(address) ? 0 : entry.silentRounds + 1
            entry.roundsSinceCheck = entry.roundsSinceCheck.map { $0 + 1 }
            entries[address] = entry
            return entry.silentRounds >= Self.silentRoundLimit ? forget(address) : []
        }
    }

    package mutating func forget(_ address: BluetoothAddress) -> [Change] {
        settle(address, before: entries.removeValue(forKey: address)?.advertisement)
    }

    package mutating func forgetAll() -> [Change] {
        defer { (entries, reported) = ([:], [:]) }
        return reported.keys.map(Change.lost)
    }

    /// Of two devices with one endpoint ID, the first keeps it.
    private mutating func settle(_ address: BluetoothAddress, before: Advertisement?) -> [Change] {
        let current = entries[address]?.advertisement
        var changes: [Change] = []
        if let old = before?.endpoint, old != current?.endpoint, reported[old]?.at == address {
            reported[old] = nil
            changes.append(.lost(old))
        }
        guard let current else { return changes }
        if let known = reported[current.endpoint],
            known.at != address || known.advertisement == current
        {
            return changes
        }
        reported[current.endpoint] = (current, address)
        return changes + [.found(current, at: address)]
    }
}
