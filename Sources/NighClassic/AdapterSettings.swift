import Glibc
import NighCore
import NighStorage
import NighWire

/// The user's own settings of an adapter, which advertising replaces for a while.
package struct AdapterSettings: Equatable, Sendable {
    /// Empty if the adapter goes by the machine's name.
    package var alias: String
    package var isDiscoverable: Bool

    package init(alias: String, isDiscoverable: Bool) {
        self.alias = alias
        self.isDiscoverable = isDiscoverable
    }

    /// Whether a name is an advertisement of any service, and so not a person's choice.
    package static func isAdvertisement(_ name: String) -> Bool {
        guard let bytes = Base64URL.decode(name.utf8), bytes.count >= 16 else { return false }
        return bytes[0] >> 5 == 1 && bytes[9..<15].allSatisfy { $0 == 0 }
            && bytes.count == 16 + Int(bytes[15])
    }
}

/// Keeps one adapter's settings in the state directory while they are replaced. Its calls block.
///
/// Version 1 holds a byte for discoverability, and then the alias.
package struct SettingsFile: Sendable {
    private static let kind = "adapter"

    private let file: StateFile

    package init(directory: String, adapter: BluetoothAddress) throws(NighError) {
        file = try StateFile(
            directory: directory, name: adapter.bytes.hex, kind: Self.kind, version: 1)
    }

    /// The adapters that have a file.
    package static func adapters(in directory: String) -> [BluetoothAddress] {
        guard let stream = opendir(directory) else { return [] }
        defer { closedir(stream) }
        var found: [BluetoothAddress] = []
        while let entry = readdir(stream) {
            guard let start = entry.pointer(to: \.d_name.0) else { break }
            let words = String(cString: start).split { $0 == "-" || $0 == "." }
            guard words.count == 3, words[0] == kind, words[2] == "state" else { continue }
            if let address = BluetoothAddress(String(words[1])) { found.append(address) }
        }
        return found
    }

    package func read() throws(NighError) -> AdapterSettings? {
        guard let bytes = try file.read() else { return nil }
        guard let flag = bytes.first, flag <= 1, !bytes.dropFirst().contains(0),
            let alias = String(validating: bytes.dropFirst(), as: UTF8.self)
        else { throw file.damaged("it holds no adapter's settings") }
        return AdapterSettings(alias: alias, isDiscoverable: flag == 1)
    }

    /// With nil, it removes the file.
    package func write(_ settings: AdapterSettings?) throws(NighError) {
        guard let settings else { return try file.remove() }
        try file.write([settings.isDiscoverable ? 1 : 0] + settings.alias.utf8)
    }
}
