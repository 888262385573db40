/// The bounds of a peripheral.
package enum GATTLimits {
    /// The longest attribute value (Core Specification, Vol 3, Part F, 3.2.9).
    package static let valueLength = 512
    /// The longest device name (Vol 3, Part C, 3.2.2).
    package static let nameLength = 248
    /// Each service costs the bus a few match rules, of which a connection has only so many.
    package static let services = 64
    /// Characteristics and descriptors in one service.
    package static let attributesInService = 1024
    /// Entries of each kind in an advertisement: more than the longest could carry.
    package static let advertisedItems = 128
    /// Updates of one characteristic that wait for one central.
    package static let queuedUpdates = 256
    package static let unansweredRequests = 1024
    /// bluetoothd gives up after 5 s. Expiring first keeps a late answer from seeming to arrive.
    package static let requestTime: Duration = .milliseconds(4500)
}
