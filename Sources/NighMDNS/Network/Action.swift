import NighCore

/// RFC 6762, section 3.
package enum MulticastDNS {
    package static let port: UInt16 = 5353

    package static func group(_ family: IPAddress.Family) -> IPAddress {
        IPAddress(family, family == .v4 ? [224] : [0xff, 0x02], ending: [251])
    }
}

/// A message to send.
package struct Packet: Equatable, Sendable {
    package enum Path: Equatable, Sendable {
        /// From port 5353 to the group, in each family that the link has.
        case multicast
        /// To the group from a port of its own, so that answers come at once and by unicast
        /// (RFC 6762, section 5.1).
        case oneShot
        case unicast(SocketAddress)
    }

    /// How long answers to a one-shot query are worth waiting for.
    package static let oneShotTime = Duration.seconds(1)

    package let message: Message
    package let link: Int
    package var path = Path.multicast
}

/// What the machines ask of their driver.
package enum Action: Equatable, Sendable {
    case send(Packet)
    /// The name is this side's, or there is no link on which to claim it.
    case published
    /// Another device has the name. Nothing is published any more.
    case conflict
    /// An endpoint is new, or has new info.
    case found(Advertisement)
    /// Where to call an endpoint, best first. It comes before `found`, and on every change.
    case located(EndpointID, [SocketAddress])
    case lost(EndpointID)
    /// The link has more advertisers than are kept track of.
    case crowded(link: Int)
}

/// One side of mDNS on all links. It opens no socket and reads no clock.
package protocol Machine: AnyObject {
    /// When `wake` is next due.
    var deadline: Instant? { get }

    /// The link is new, has changed, or may have been plugged into another network.
    func join(_ link: LocalLink, now: Instant) -> [Action]
    func leave(link: Int) -> [Action]
    /// `isOneShot` is for what came to the port of a one-shot query, and not through the group.
    func receive(_ message: Message, from source: SocketAddress, isOneShot: Bool, now: Instant)
        -> [Action]
    func wake(now: Instant) -> [Action]
}

extension Randomness {
    func milliseconds(_ range: ClosedRange<Int>) -> Duration { .milliseconds(number(in: range)) }
}

extension Sequence where Element: Hashable {
    /// The first of each set of equal elements, in order.
    func distinct() -> [Element] {
        var seen = Set<Element>()
        return filter { seen.insert($0).inserted }
    }
}

/// The first of the times that are set.
func earliest(_ times: Instant?...) -> Instant? { times.compactMap { $0 }.min() }
