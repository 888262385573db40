import NighCore
import NighProtocol

/// The bounds of the session layer. docs/sessions.md lists them for users.
package enum SessionLimits {
    /// In one group, this side included.
    package static let peers = 64
    // As in MultipeerConnectivity.
    package static let serviceType = 15
    package static let displayName = 63
    package static let invitationTime: Duration = .seconds(30)

    /// Keeps an mDNS answer within one packet.
    package static let discoveryInfo = 600
    package static let context = 4096
    /// One byte says what kind of message it is.
    package static let message = Limits.message - 1
    /// With its header, it fits the smallest packet that IPv6 guarantees.
    package static let datagram = 1200
    /// It must fit a stream's first chunk, which is 512 bytes at least.
    package static let streamName = PayloadPath.nameLimit

    /// For a link between members to be dialled and proved.
    static let callTime: Duration = .seconds(60)
    /// For a caller to say who it is. Bluetooth can take seconds for a few hundred bytes.
    static let greetingTime: Duration = .seconds(20)
    /// For a refusal to reach the peer.
    static let refusalTime: Duration = .seconds(5)
    static let voucherLife: Duration = .seconds(120)
    /// How long a peer that was vouched for is reported as connecting.
    static let arrivalTime: Duration = .seconds(45)
    /// How long the member with the higher key leaves the call to the other.
    static let courtesy: Duration = .seconds(1)
    /// The wait after a failed call, which doubles.
    static let redial: ClosedRange<Duration> = .milliseconds(250) ... .seconds(15)
    /// Past this many links in a row that each lasted less than `steadyTime`, redials back off.
    static let briefLinks = 3
    static let steadyTime: Duration = .seconds(5)
    /// Changes of the member list are gathered for this long.
    static let rosterInterval: Duration = .milliseconds(200)
    /// How long before a voucher is asked for again, perhaps of another member.
    static let inquiryInterval: Duration = .seconds(1)

    // What strangers can make this side hold.
    static let callers = 128
    static let unansweredInvitations = 64

    // What members can make this side hold.
    /// Joins that cross can overfill a group, until the latest to come have noticed and left.
    static let links = peers + 16
    static let rememberedMembers = 256
    /// Of those that left, and of each kind of drop.
    static let rememberedSeats = 256
    static let callsAtOnce = 16
}
