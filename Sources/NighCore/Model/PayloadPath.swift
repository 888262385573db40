/// A file's name and folder that are legal on the wire, printable, and unable to leave the
/// directory they are joined to.
package struct PayloadPath: Sendable, Equatable {
    /// NAME_MAX.
    package static let nameLimit = 255
    private static let depthLimit = 64
    /// Half of PATH_MAX, leaving the rest for the directory and the name.
    private static let folderLimit = 2048

    package let name: String
    /// Components joined by `/`, or empty.
    package let folder: String

    /// Checks what a peer sent. `fallback` stands in for an absent name.
    package init(receivedName: [UInt8], folder: [UInt8], fallback: String) throws(NighError) {
        func refusal(_ part: String, _ bytes: [UInt8]) -> NighError {
            let shown = String(printing: bytes.prefix(Self.nameLimit)).quoted
            return NighError(.protocolViolation, "the peer sent the illegal \(part) \(shown)")
        }
        // Lengths come first: a frame holds a megabyte, which would take long to read as text.
        guard receivedName.count <= Self.folderLimit, let name = Self.legalText(receivedName),
            !receivedName.contains(where: isSeparator), name != ".", name != ".."
        else { throw refusal("file name", receivedName) }
        guard folder.count <= Self.folderLimit, Self.legalText(folder) != nil,
            !zip(folder, folder.dropFirst()).contains(where: isDots),
            case let folders = Self.components(of: folder), folders.count <= Self.depthLimit
        else { throw refusal("folder", folder) }

        self.init(components: folders + [name.isEmpty ? fallback : name])
    }

    /// Makes safe whatever a peer offered. A person approves the result, so nothing is refused.
    package init(offeredName name: some Collection<UInt8>, folder: some Collection<UInt8>) {
        let plain = name.suffix(Self.folderLimit).map { isSeparator($0) ? UInt8(ascii: "_") : $0 }
        let folders = Self.components(of: Array(folder.prefix(Self.folderLimit)))
        let parts =
            folders.prefix(Self.depthLimit)
            + [plain.isEmpty ? "file" : String(decoding: plain, as: UTF8.self)]
        self.init(components: parts.map { $0 == "." || $0 == ".." ? "_" : $0 })
    }

    private init(components: [String]) {
        var parts = components
        // A peer must not create .ssh/authorized_keys in a home folder.
        if parts[0].utf8.first == dot { parts[0] = "_" + parts[0] }
        parts = parts.map { Self.fitting($0.replacingScalars(with: "_") { !$0.isPrintable }) }
        self.name = parts.removeLast()
        self.folder = parts.joined(separator: "/")
    }

    /// Checks what the application gave, and replaces what would make Google's engine hang up.
    package init(sendingName name: String, folder: String) throws(NighError) {
        func legal(_ text: String) -> String {
            text.replacingScalars(with: "_") { !$0.isPrintable || $0 == ":" || $0 == "\\" }
        }
        self.name = Self.fitting(legal(try Self.checked(name: name)))
        let parts = Self.components(of: Array(legal(folder).utf8))
        guard folder.utf8.first != slash, !parts.contains("..") else {
            throw NighError(
                .invalidArgument,
                "the folder \(folder.quoted) leaves the receiver's directory; give a relative "
                    + "path without \"..\"")
        }
        var joined = Array(parts.joined(separator: "/").utf8)
        guard parts.count <= Self.depthLimit, joined.count <= Self.folderLimit else {
            throw NighError(
                .tooLarge,
                "a folder may be \(Self.depthLimit) levels deep and \(Self.folderLimit) bytes long")
        }
        for index in joined.indices.dropFirst() where isDots(joined[index - 1], joined[index]) {
            joined[index] = UInt8(ascii: "_")
        }
        self.folder = String(decoding: joined, as: UTF8.self)
    }

    /// `name`, if it is one path component.
    package static func checked(name: String) throws(NighError) -> String {
        guard !["", ".", ".."].contains(name), !name.utf8.contains(slash), !name.utf8.contains(0)
        else {
            throw NighError(
                .invalidArgument,
                "\(name.quoted) is not a file name; give one without \"/\" that is not just dots")
        }
        return name
    }

    /// `name` with `suffix` before its extension, shortened to what a file system can hold.
    package static func fitting(_ name: String, suffix: String = "") -> String {
        let bytes = Array(name.utf8)
        let lastDot = bytes.lastIndex(of: dot).flatMap {
            $0 > 0 && bytes.count - $0 <= 16 ? $0 : nil
        }
        let ending = Array(suffix.utf8) + bytes[(lastDot ?? bytes.count)...]
        var stemEnd = min(lastDot ?? bytes.count, nameLimit - ending.count)
        while stemEnd < bytes.count, stemEnd > 0, UTF8.isContinuation(bytes[stemEnd]) {
            stemEnd -= 1
        }
        return String(decoding: bytes[..<stemEnd] + ending, as: UTF8.self)
    }

    // These work on bytes, since a combining mark would hide a slash from `Character`.
    private static func components(of folder: [UInt8]) -> [String] {
        folder.split(whereSeparator: isSeparator).filter { $0 != [dot] }
            .map { String(decoding: $0, as: UTF8.self) }
    }

    private static func legalText(_ bytes: [UInt8]) -> String? {
        guard !bytes.contains(where: { $0 < 0x20 || $0 == 0x7f || $0 == UInt8(ascii: ":") }) else {
            return nil
        }
        return String(validating: bytes, as: UTF8.self)
    }
}

private let dot = UInt8(ascii: ".")
private let slash = UInt8(ascii: "/")

private func isSeparator(_ byte: UInt8) -> Bool { byte == slash || byte == UInt8(ascii: "\\") }

private func isDots(_ first: UInt8, _ second: UInt8) -> Bool { first == dot && second == dot }
