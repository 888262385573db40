/// A device that is connected to this one. Two are equal if their ids are.
public struct Central: Hashable, Sendable {
    public let id: CentralID
    /// Such as "4A:11:22:33:44:55". A phone changes its own every few minutes.
    public let address: String
    /// How many bytes of an update reach it, as last heard.
    public let maximumUpdateValueLength: Int

    /// `mtu` is the link's ATT MTU, if known.
    package init(id: CentralID, address: String, mtu: Int?) {
        self.id = id
        self.address = address
        // Three bytes of each packet are its header, and no link carries less than 23.
        maximumUpdateValueLength = min(max(mtu ?? 0, 23) - 3, GATTLimits.valueLength)
    }

    public static func == (left: Central, right: Central) -> Bool { left.id == right.id }

    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}

/// A read or a write.
public struct ATTRequest: Sendable {
    public let id: RequestID
    public let central: Central
    public let characteristic: GATTCharacteristic
    /// Set if the request is for a descriptor of `characteristic`, not for its value.
    public let descriptor: GATTDescriptor?
    /// Where in the value the read or write starts.
    public let offset: Int
    /// What is written. Empty for a read.
    public let value: [UInt8]
    /// False for a write to a characteristic that has `writeWithoutResponse`.
    public let needsResponse: Bool

    package init(
        id: RequestID, central: Central, characteristic: GATTCharacteristic,
        descriptor: GATTDescriptor?, offset: Int, value: [UInt8], needsResponse: Bool
    ) {
        self.id = id
        self.central = central
        self.characteristic = characteristic
        self.descriptor = descriptor
        self.offset = offset
        self.value = value
        self.needsResponse = needsResponse
    }
}

/// Whom an update was queued for.
public struct UpdateResult: Sendable, Equatable {
    public let recipients: Int
    /// How many of them get it cut to their maximum length.
    public let truncated: Int
    /// How many of its bytes all of them get.
    public let shortestLength: Int

    package init(length: Int, recipients: [Central]) {
        let maximums = recipients.map(\.maximumUpdateValueLength)
        self.recipients = maximums.count
        truncated = maximums.count { $0 < length }
        shortestLength = maximums.reduce(length, min)
    }
}

/// How soon a central should be able to exchange data. Lower costs it more power.
public enum ConnectionLatency: Sendable, CaseIterable {
    case low
    case medium
    case high
}
