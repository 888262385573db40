import NighCore
import NighWire

/// The inner part of a BLE advertisement: who is there.
package struct EndpointAdvertisement: Equatable, Sendable {
    package static let fastInfoLimit = 17
    private static let addressLength = 6

    package var strategy: Strategy
    /// Nil in the fast form, which names no service.
    package var service: ServiceHash?
    package var advertisement: Advertisement
    /// Where the device listens for RFCOMM. The fast form has no room for it.
    package var classicAddress: BluetoothAddress?

    /// Nil if the info is too long for the form.
    package init?(
        _ advertisement: Advertisement, of service: Service, isFast: Bool = false,
        classicAddress: BluetoothAddress? = nil
    ) {
        guard advertisement.info.count <= Self.infoLimit(isFast: isFast) else { return nil }
        strategy = service.strategy
        self.service = isFast ? nil : ServiceHash(service)
        self.advertisement = advertisement
        self.classicAddress = isFast ? nil : classicAddress
    }

    /// Unlike Google's engine it takes empty info, as the other mediums do.
    init(decoding bytes: Bytes, isFast: Bool) throws(WireError) {
        var reader = ByteReader(bytes)
        strategy = try Strategy(from: &reader)
        service = isFast ? nil : try ServiceHash(from: &reader)
        let endpoint = try EndpointID(from: &reader)
        let info = try reader.take(reader.byte())
        guard info.count <= Self.infoLimit(isFast: isFast) else { throw .malformed("info") }
        advertisement = Advertisement(endpoint: endpoint, info: info.array)
        if !isFast {
            let address = try reader.take(Self.addressLength)
            if address.contains(where: { $0 != 0 }) {
                classicAddress = BluetoothAddress(bytes: address)
            }
        }
        // A UWB address and flags may follow.
        if !reader.isAtEnd { _ = try reader.take(reader.byte()) }
    }

    package var encoded: [UInt8] {
        var bytes = [strategy.versionedByte] + (service?.bytes ?? [])
        bytes += advertisement.endpoint.bytes
        bytes += [UInt8(clamping: advertisement.info.count)] + advertisement.info
        guard service != nil else { return bytes }
        bytes += classicAddress?.bytes ?? Array(repeating: 0, count: Self.addressLength)
        // No UWB address, and no flags.
        return bytes + [0, 0]
    }

    private static func infoLimit(isFast: Bool) -> Int {
        isFast ? fastInfoLimit : Advertisement.infoLimit
    }
}
