import NighCore
import NighLAN
import NighProtocol
import NighSystem

/// Settings for a manager.
public struct Options: Sendable {
    /// A fixed TCP port, for a firewall rule or for peers that connect by address. It also lets
    /// in peers from beyond the local links. With 0, the system chooses.
    public var port: UInt16 = 0
    /// The network interfaces to use. A trailing `*` matches any ending, and a leading `!`
    /// excludes: "wlan0", "en*", "!docker*". If none is included, NIGH_INTERFACES applies, or
    /// else every interface is used.
    public var interfaces: [String] = []
    /// The mediums to use. With nil, NIGH_MEDIUMS applies, or else all that the machine has are
    /// used, except that Classic only discovers: advertising there renames the adapter.
    public var mediums: Set<Medium>?
    /// The Bluetooth adapter, by name or address: "hci1". With nil, nigh chooses.
    public var adapter: String?
    /// Where Classic notes the adapter's name and discoverability, so that the next start can put
    /// them back if this process is killed. With nil, nothing is written.
    public var stateDirectory: String?
    /// A keep-alive goes out after this long without sending. Both ends use the dialler's.
    public var keepAliveInterval = KeepAlivePolicy.standard.interval
    /// The peer is given up after this long without hearing from it. Both ends use the dialler's.
    public var keepAliveTimeout = KeepAlivePolicy.standard.timeout
    /// How long an attempt may wait for both sides to accept, and an offer for its destination.
    public var decisionTimeout = NodeSettings().decisionTimeout
    /// Whether to offer and answer nigh's extensions, such as the faster cipher. A Google peer
    /// ignores the offer.
    public var extensions = NodeSettings().offersExtensions

    public init() {}

    /// Throws for what is wrong in the values themselves, whatever the environment says.
    package func validate() throws(NighError) {
        _ = try nodeSettings()
        _ = try InterfaceFilter(patterns: interfaces)
        guard mediums?.isEmpty != true else {
            throw NighError(.invalidArgument, "the set of mediums is empty; choose at least one")
        }
    }

    func nodeSettings() throws(NighError) -> NodeSettings {
        guard decisionTimeout > .zero else {
            throw NighError(.invalidArgument, "the decision timeout must be positive")
        }
        var settings = NodeSettings()
        settings.decisionTimeout = decisionTimeout
        settings.offersExtensions = extensions
        settings.keepAlive = try KeepAlivePolicy(
            checkingInterval: keepAliveInterval, timeout: keepAliveTimeout)
        return settings
    }

    /// The one place that knows which mediums exist.
    func drivers(for service: Service, loop: EventLoop, log: Log) throws(NighError)
        -> [any MediumDriver]
    {
        let chosen = if let mediums { mediums } else { try Self.defaultMediums(log: log) }
        guard chosen.contains(.lan) else {
            throw NighError(.unavailable, "this build has only the LAN medium")
        }
        let filter = try interfaceFilter()
        return [LANDriver(service: service, port: port, interfaces: filter, loop: loop, log: log)]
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

    private static func defaultMediums(log: Log) throws(NighError) -> Set<Medium> {
        let names = list("NIGH_MEDIUMS").map { $0.lowercased() }
        guard !names.isEmpty else { return Set(Medium.allCases) }
        let known = Set(names.compactMap(Medium.init))
        let unknown = names.filter { Medium(rawValue: $0) == nil }.map(\.quoted)
        guard !unknown.isEmpty else { return known }
        let message =
            "NIGH_MEDIUMS names \(unknown.joined(separator: ", ")), but this build has only "
            + Medium.allCases.map(\.rawValue).joined(separator: ", ")
        guard !known.isEmpty else { throw NighError(.unavailable, message) }
        log(.warning, message)
        return known
    }

    private static func list(_ variable: String) -> [String] {
        (HostProcess.variable(variable) ?? "").split { $0 == "," || $0.isWhitespace }.map(
            String.init)
    }
}
