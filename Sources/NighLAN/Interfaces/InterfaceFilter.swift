import NighCore

/// Which network interfaces may be used.
package struct InterfaceFilter: Sendable, CustomStringConvertible {
    /// The kernel's limit.
    private static let nameLimit = 15

    private struct Pattern {
        let stem: String
        let isPrefix: Bool
        let excludes: Bool

        func matches(_ name: String) -> Bool {
            isPrefix ? name.utf8.starts(with: stem.utf8) : name == stem
        }
    }

    private let patterns: [Pattern]
    package let description: String

    /// Takes names, where a trailing `*` matches any ending and a leading `!` excludes. Letter case
    /// does not matter. With nothing but exclusions, or nothing at all, the rest is included.
    package init(patterns: [String]) throws(NighError) {
        self.patterns = try patterns.map(Self.parse)
        description = patterns.map(\.trimmed).joined(separator: ",")
    }

    var allowsAll: Bool { patterns.isEmpty }

    package func allows(_ name: String) -> Bool {
        let name = name.lowercased()
        let matching = patterns.filter { $0.matches(name) }
        return matching.isEmpty
            ? patterns.allSatisfy(\.excludes) : !matching.contains(where: \.excludes)
    }

    private static func parse(_ typed: String) throws(NighError) -> Pattern {
        func invalid(_ cause: String) -> NighError {
            NighError(
                .invalidArgument,
                "the interface pattern \(String(typed.prefix(80)).quoted) \(cause); write it like "
                    + "\"wlan0\", \"en*\" or \"!docker*\" (ip link lists the names)")
        }
        var stem = typed.trimmed
        let excludes = stem.first == "!"
        if excludes { stem = stem.dropFirst().trimmed }
        let isPrefix = stem.last == "*"
        if isPrefix { stem.removeLast() }
        guard isPrefix || !stem.isEmpty else { throw invalid("has no name") }
        guard !stem.contains("*") else { throw invalid("may have * only at its end") }
        guard !stem.contains(where: { $0 == "," || $0.isWhitespace }) else {
            throw invalid("must be a single name")
        }
        guard stem.utf8.count <= nameLimit else { throw invalid("is too long for an interface") }
        return Pattern(stem: stem.lowercased(), isPrefix: isPrefix, excludes: excludes)
    }
}
