import NighCore
import NighProtocol

/// What the application chose for a local peer and its sessions.
package struct SessionSettings: Sendable {
    private static let peerTimeouts: ClosedRange<Duration> = .seconds(1) ... .seconds(600)
    private static let reconnectTimeouts: ClosedRange<Duration> = .zero ... .seconds(86400)
    /// So many keep-alives fit in the timeout, so that one late packet is no silence.
    private static let keepAlivesPerTimeout = 4

    /// Long enough for TCP to recover from ten seconds without a packet.
    package var peerTimeout: Duration = .seconds(20)
    package var reconnectTimeout: Duration = .seconds(120)
    package var vetsMembers = false
    /// A smaller one lets a simulation overfill a group quickly.
    var peerLimit = SessionLimits.peers

    package init() {}

    package func validate() throws(NighError) {
        guard Self.peerTimeouts.contains(peerTimeout) else {
            throw NighError(.invalidArgument, "the peer timeout must be 1 s to 600 s")
        }
        guard Self.reconnectTimeouts.contains(reconnectTimeout) else {
            throw NighError(.invalidArgument, "the reconnect timeout must be 0 s to one day")
        }
    }

    /// The settings of the node that carries the sessions.
    package func adapting(_ base: NodeSettings) throws(NighError) -> NodeSettings {
        var settings = base
        settings.carriesSessions = true
        settings.offersExtensions = true
        settings.keepAlive = try keepAlive(withPeerThatWaits: peerTimeout)
        return settings
    }

    /// Each side waits as long as it likes, and speaks often enough for the less patient.
    func keepAlive(withPeerThatWaits theirs: Duration) throws(NighError) -> KeepAlivePolicy {
        let shorter = min(peerTimeout, theirs.clamped(to: Self.peerTimeouts))
        return try KeepAlivePolicy(
            checkingInterval: min(shorter / Self.keepAlivesPerTimeout, .seconds(60)),
            timeout: peerTimeout)
    }
}
