import NighCore

/// Everything that one advertisement puts on the air and in its slot.
package struct Publication: Equatable, Sendable {
    private static let decoyLength = 128

    package let slot: [UInt8]
    package let header: AdvertisementHeader

    package var goodbye: Goodbye { Goodbye(header.hash) }

    package init(
        _ endpoint: EndpointAdvertisement, of service: Service, psm: UInt16?, random: Randomness
    ) {
        slot =
            BLEAdvertisement(endpoint, token: random.number(in: 0...UInt16.max), psm: psm).encoded
        // The decoy keeps the filter from being a fingerprint of the service. Google's engine
        // mixes it into the hash too. Here the hash is the slot's own, which no scanner minds
        // and which tells one of nigh's which of an adapter's slots a header stands for.
        header = AdvertisementHeader(
            services: BloomFilter(of: [Array(service.id.utf8), random.bytes(Self.decoyLength)]),
            hash: AdvertisementHash(of: slot), psm: psm)
    }
}
