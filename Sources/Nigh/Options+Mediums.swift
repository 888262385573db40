import NighBLE
import NighBlueZ
import NighClassic
import NighCore
import NighLAN
import NighProtocol
import NighSystem

/// The one place that knows which mediums exist.
extension Options {
    /// Those that the application or the environment asked for, if either did.
    func namedMediums(log: Log) throws(NighError) -> Set<Medium>? {
        if let mediums { return mediums }
        let names = Self.list("NIGH_MEDIUMS")
        guard !names.isEmpty else { return nil }
        func medium(_ name: String) -> Medium? {
            Medium(rawValue: name.lowercased().replacingScalars(with: "-") { $0 == "_" })
        }
        let known = Set(names.compactMap(medium))
        let unknown = names.filter { medium($0) == nil }.map(\.quoted)
        guard !unknown.isEmpty else { return known }
        let message =
            "NIGH_MEDIUMS names \(unknown.joined(separator: ", ")), but this build has only "
            + Medium.allCases.map(\.rawValue).joined(separator: ", ")
        guard !known.isEmpty else { throw NighError(.unavailable, message) }
        log(.warning, message)
        return known
    }

    func drivers(for service: Service, named: Set<Medium>?, engine: Engine, log: Log)
        throws(NighError) -> [any MediumDriver]
    {
        let chosen = named ?? Set(Medium.allCases)
        var drivers: [any MediumDriver] = []
        if chosen.contains(.lan) {
            drivers.append(
                LANDriver(
                    service: service, port: port, interfaces: try interfaceFilter(),
                    loop: engine.loop, log: log))
        }
        if chosen.contains(.classic) {
            let classic = ClassicDriver(
                service: service, bluez: engine.bluez, adapter: try AdapterChoice(adapter),
                stateDirectory: stateDirectory, workers: engine.workers)
            let scheduler = engine.loop.scheduler
            drivers.append(
                named == nil ? OccasionalDiscovery(classic, scheduler: scheduler) : classic)
        }
        if let stateDirectory {
            ClassicDriver.restoreAdapters(
                from: stateDirectory, bluez: engine.bluez, workers: engine.workers)
        }
        if !chosen.isDisjoint(with: [.ble, .bleGATT]) {
            drivers.append(
                BLEDriver(
                    service: service, usesL2CAP: chosen.contains(.ble),
                    usesFastForm: fastAdvertisements, bluez: engine.bluez,
                    adapter: try AdapterChoice(adapter)))
        }
        return drivers
    }

    private func interfaceFilter() throws(NighError) -> InterfaceFilter {
        let includesSome = interfaces.contains { !$0.trimmed.hasPrefix("!") }
        do {
            return try InterfaceFilter(
                patterns: includesSome ? interfaces : Self.list("NIGH_INTERFACES") + interfaces)
        } catch {
            throw NighError(error.code, "NIGH_INTERFACES is wrong: \(error)")
        }
    }

    private static func list(_ variable: String) -> [String] {
        (HostProcess.variable(variable) ?? "").split { $0 == "," || $0.isWhitespace }.map(
            String.init)
    }
}
