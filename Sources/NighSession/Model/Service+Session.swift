import NighCore
import NighProtocol

extension Service {
    /// The Connections service of a session's service type, whose rules are those of RFC 6335.
    package init(sessionType type: String) throws(NighError) {
        if let rule = Self.brokenRule(type) {
            throw NighError(
                .invalidArgument,
                "the service type \(String(type.unicodeScalars.prefix(40)).quoted) \(rule); use "
                    + "one like \"team-chat\"")
        }
        try self.init(id: "nigh.session.\(type)", strategy: .cluster)
    }

    private static func brokenRule(_ type: String) -> String? {
        let scalars = type.unicodeScalars
        func isLetter(_ scalar: Unicode.Scalar) -> Bool { ("a"..."z").contains(scalar) }
        let stray = scalars.first { !isLetter($0) && !("0"..."9").contains($0) && $0 != "-" }
        if let stray {
            return "may have only lower-case ASCII letters, digits and hyphens, and has "
                + String(stray).quoted
        }
        guard (1...SessionLimits.serviceType).contains(scalars.count) else {
            return
                "must have 1 to \(SessionLimits.serviceType) characters, and has \(scalars.count)"
        }
        guard scalars.contains(where: isLetter) else { return "must have at least one letter" }
        guard scalars.first != "-" else { return "must not begin with a hyphen" }
        guard scalars.last != "-" else { return "must not end with a hyphen" }
        let hasDouble = zip(scalars, scalars.dropFirst()).contains { $0 == "-" && $1 == "-" }
        return hasDouble ? "must not have a hyphen beside another" : nil
    }
}
