/// A device that can prove, in each handshake, to be the one whose code was once accepted.
public struct RememberedPeer: Hashable, Sendable, Identifiable {
    /// Sixteen hex digits of its key. A device has another key for each service.
    public let id: String
    /// As it was when remembered, whatever the device calls itself now. Printable text.
    public let name: String
    /// "NearbySharing" for Quick Share, and "nigh.session.TYPE" for a session.
    public let serviceID: String
    /// When it was remembered, in milliseconds since 1970.
    public let sinceMilliseconds: Int64

    package let key: [UInt8]

    package init(key: [UInt8], name: String, serviceID: String, sinceMilliseconds: Int64) {
        id = key.prefix(8).hex
        self.key = key
        self.name = name
        self.serviceID = serviceID
        self.sinceMilliseconds = sinceMilliseconds
    }
}
