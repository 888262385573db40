import NighCore
import NighCrypto
import NighWire

/// How Nearby Connections spells a service over Bluetooth Classic.
package struct ClassicNaming: Sendable {
    /// A byte of flags, and six that are reserved.
    private static let unusedLength = 7

    private let service: Service

    package init(_ service: Service) { self.service = service }

    /// The device name that advertises it.
    package func name(for advertisement: Advertisement) -> String {
        let info = advertisement.info.prefix(Advertisement.infoLimit)
        var bytes = [service.strategy.versionedByte] + advertisement.endpoint.bytes
        bytes += ServiceHash(service).bytes
        bytes += repeatElement(0, count: Self.unusedLength)
        return Base64URL.encode(bytes + [UInt8(info.count)] + info)
    }

    /// Nil unless the name has this service, strategy and version.
    package func advertisement(in name: String) -> Advertisement? {
        guard let bytes = Base64URL.decode(name.utf8) else { return nil }
        var reader = ByteReader(Bytes(bytes))
        do {
            guard try Strategy(from: &reader) == service.strategy else { return nil }
            let endpoint = try EndpointID(from: &reader)
            guard try ServiceHash(from: &reader) == ServiceHash(service) else { return nil }
            _ = try reader.take(Self.unusedLength)
            let info = try reader.take(reader.byte()).taking(Advertisement.infoLimit)
            // A UWB address may follow.
            if !reader.isAtEnd { _ = try reader.take(reader.byte()) }
            return Advertisement(endpoint: endpoint, info: info.array)
        } catch {
            return nil
        }
    }

    /// The class of its RFCOMM service, most significant byte first: a version 3 UUID of the
    /// service ID, with no namespace.
    package func rfcommUUID() throws(CryptoError) -> [UInt8] {
        var uuid = try Digest.md5(Array(service.id.utf8))
        uuid[6] = uuid[6] & 0x0f | 0x30
        uuid[8] = uuid[8] & 0x3f | 0x80
        return uuid
    }
}
