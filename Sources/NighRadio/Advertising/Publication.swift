import NighCore

/// Everything that one advertisement puts on the air and in its slot.
package struct Publication: Equatable, Sendable {
    private static let decoyLength = 128

    package let slot: [UInt8]
    package let header: AdvertisementHeader
    /// What goes on the air in place of the header, if that was asked for and the info fits.
    package var fast: [UInt8]?

    package var goodbye: Goodbye { Goodbye(fast.map(AdvertisementHash.init(of:)) ?? header.hash) }

    package init(
        _ endpoint: EndpointAdvertisement, of service: Service, psm: UInt16?, isFast: Bool = false,
        random: Randomness
    ) {
        let token = random.number(in: 0...UInt16.max)
        slot = BLEAdvertisement(endpoint, token: token, psm: psm).encoded
        if isFast,
            let short = EndpointAdvertisement(endpoint.advertisement, of: service, isFast: true)
        {
            fast = BLEAdvertisement(short, token: token, psm: nil).encoded
        }
        // The decoy keeps the filter from being a fingerprint of the service. Google's engine
        // mixes it into the hash too. Here the hash is the slot's own, which no scanner minds
        // and which tells one of nigh's which of an adapter's slots a header stands for.
        header = AdvertisementHeader(
            services: BloomFilter(of: [Array(service.id.utf8), random.bytes(Self.decoyLength)]),
            hash: AdvertisementHash(of: slot), psm: psm)
    }
}
