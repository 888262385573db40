import NighCore
import NighWire

/// How Nearby Connections spells a service's advertisements in DNS-SD.
package struct NearbyNaming: Sendable {
    private static let version: UInt8 = 1
    private static let hashLength = 3
    private static let infoKey = "n"
    /// A session's longer info goes on under these, which Google's engine ignores.
    private static let furtherKeys = ["n1", "n2", "n3", "n4", "n5"]
    private static let addressKey = "IPv4"

    package let type: DomainName
    private let header: UInt8
    private let hash: [UInt8]

    package init(_ service: Service) {
        type = DomainName("\(service.dnsType).local")
        header = Self.version << 5 | service.strategy.rawValue
        hash = Array(service.hash.prefix(Self.hashLength))
    }

    package func instance(of endpoint: EndpointID) -> DomainName {
        // The zeros are the length of a UWB address, and flags.
        type.child(Array(Base64URL.encode([header] + endpoint.bytes + hash + [0, 0]).utf8))
    }

    /// Nil unless the instance has this service, strategy and version.
    package func endpoint(of instance: DomainName) -> EndpointID? {
        guard let bytes = instance.label(under: type).flatMap(Base64URL.decode) else { return nil }
        var reader = ByteReader(Bytes(bytes))
        do {
            guard try reader.byte() == header else { return nil }
            let endpoint = EndpointID(try reader.take(EndpointID.length))
            guard try reader.take(Self.hashLength).array == hash else { return nil }
            if !reader.isAtEnd { _ = try reader.take(reader.byte()) }
            return endpoint
        } catch {
            return nil
        }
    }

    package static func text(info: [UInt8], address: IPAddress?) -> [[UInt8]] {
        let step = Advertisement.infoLimit
        var strings = zip(
            [infoKey] + furtherKeys, stride(from: 0, to: max(info.count, 1), by: step)
        )
        .map { "\($0)=\(Base64URL.encode(Array(info[$1...].prefix(step))))" }
        if let address {
            strings.append("\(addressKey)=" + address.bytes.map { "\($0)" }.joined(separator: "."))
        }
        return strings.map { Array($0.utf8) }
    }

    /// Empty if it is missing or does not decode, and nil if too long, as in Google's engine.
    package static func info(in text: [[UInt8]]) -> [UInt8]? {
        var info: [UInt8] = []
        for key in [infoKey] + furtherKeys {
            let part = value(of: key, in: text).flatMap(Base64URL.decode) ?? []
            guard part.count <= Advertisement.infoLimit else { return nil }
            info += part
            if part.count < Advertisement.infoLimit { break }
        }
        return info
    }

    package static func address(in text: [[UInt8]]) -> IPAddress? {
        let parts = value(of: addressKey, in: text)?
            .split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false)
        guard let parts, parts.count == 4 else { return nil }
        return IPAddress(parts.compactMap { UInt8(String(decoding: $0, as: UTF8.self)) })
    }

    /// Keys ignore case, and only the first of a kind counts (RFC 6763, section 6.4).
    private static func value(of key: String, in text: [[UInt8]]) -> ArraySlice<UInt8>? {
        let key = key.utf8.map(\.asciiLowercased)
        let string = text.first { string in
            string.prefix { $0 != UInt8(ascii: "=") }.map(\.asciiLowercased) == key
        }
        return string?.dropFirst(key.count + 1)
    }
}
