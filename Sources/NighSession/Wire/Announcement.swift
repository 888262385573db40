import NighCore
import NighWire

/// What a visible peer advertises: a version and flags, its name, and its discovery info.
///
/// It holds nothing that a restart changes, which lets mDNS see that an entry may be stale.
struct Announcement: Equatable {
    private static let version: UInt8 = 1 << 4
    private static let versionMask: UInt8 = 0xf0
    private static let visibleFlag: UInt8 = 1
    /// It is too long for Bluetooth.
    private static let longFlag: UInt8 = 2

    let name: [UInt8]
    let info: [String: String]
    let isComplete: Bool

    /// Nil unless it is a visible peer's.
    init?(decoding bytes: [UInt8]) {
        var reader = ByteReader(Bytes(bytes))
        guard let header = try? reader.byte(),
            header & (Self.versionMask | Self.visibleFlag) == Self.version | Self.visibleFlag,
            let name = try? reader.take(reader.byte()), name.count <= SessionLimits.displayName
        else { return nil }
        self.name = name.array
        isComplete = header & Self.longFlag == 0 || bytes.count > Advertisement.infoLimit
        // What follows the last NUL was cut short.
        let texts = bytes[reader.position...].split(separator: 0, omittingEmptySubsequences: false)
            .dropLast().map { String(printing: $0) }
        let pairs = stride(from: 1, to: texts.count, by: 2).map { (texts[$0 - 1], texts[$0]) }
        info = Dictionary(pairs) { first, _ in first }
    }

    /// Short pairs go first, so that Bluetooth carries as many as it can.
    static func visible(name: [UInt8], info: [String: String]) throws(NighError) -> [UInt8] {
        var pairs: [[UInt8]] = []
        for (key, value) in info {
            guard !key.isEmpty, (key + value).unicodeScalars.allSatisfy(\.isPrintable) else {
                throw NighError(
                    .invalidArgument,
                    "the discovery info's key \(String(key.prefix(40)).quoted) is empty, or it or "
                        + "its value has a control character; use plain text")
            }
            pairs.append(Array(key.utf8) + [0] + value.utf8 + [0])
        }
        pairs.sort { $0.count == $1.count ? $0.lexicographicallyPrecedes($1) : $0.count < $1.count }
        let text = Array(pairs.joined())
        guard text.count <= SessionLimits.discoveryInfo else {
            throw NighError(
                .tooLarge,
                "the discovery info takes \(text.count) bytes, counting 2 for each pair, and an "
                    + "advertisement holds \(SessionLimits.discoveryInfo); shorten it")
        }
        let body = [UInt8(name.count)] + name + text
        let isLong = 1 + body.count > Advertisement.infoLimit
        return [version | visibleFlag | (isLong ? longFlag : 0)] + body
    }

    /// What lets members find a peer that is not visible. The noise keeps mDNS from taking such
    /// peers for each other's stale entries.
    static func hidden(using randomness: Randomness) -> [UInt8] { [version] + randomness.bytes(3) }
}
