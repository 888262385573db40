import NighCore

/// The keys of the latest peers whose code both sides accepted. They outlive their connections,
/// since a short one can be over before the application has seen it begin.
package struct Introductions {
    /// What the application knows the peer by.
    package struct Filing {
        let id: UInt64
        package let name: String

        package init(id: UInt64, name: String) {
            self.id = id
            self.name = name.fitting(bytes: Limits.rememberedName)
        }
    }

    private var entries: [(filing: Filing, key: [UInt8])] = []

    /// With no key, it only removes what an earlier connection left under that id.
    mutating func file(_ key: [UInt8]?, as filing: Filing) {
        entries.removeAll { $0.filing.id == filing.id }
        guard let key else { return }
        if entries.count == Limits.connections { entries.removeFirst() }
        entries.append((filing, key))
    }

    package func entry(_ id: UInt64) -> (filing: Filing, key: [UInt8])? {
        entries.last { $0.filing.id == id }
    }
}
