/// What two peers must share to find each other.
package struct Service: Sendable, Equatable {
    package let id: String
    /// SHA-256 of the ID. Each medium advertises a prefix of it.
    package let hash: [UInt8]
    package let strategy: Strategy

    package init(id: String, hash: [UInt8], strategy: Strategy) {
        self.id = id
        self.hash = hash
        self.strategy = strategy
    }

    /// The DNS-SD service type, without its domain.
    package var dnsType: String { "_\(hash.prefix(6).hex.uppercased())._tcp" }
}

/// What an advertiser tells everyone nearby.
package struct Advertisement: Sendable, Equatable {
    /// Google's engine ignores an advertisement that carries more.
    package static let infoLimit = 131

    package let endpoint: EndpointID
    package let info: [UInt8]

    package init(endpoint: EndpointID, info: [UInt8]) {
        self.endpoint = endpoint
        self.info = info
    }
}
