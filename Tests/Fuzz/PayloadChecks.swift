import NighCore

func checkOneResultEach(_ payloads: [PayloadID], _ results: [PayloadResult]) {
    check(
        payloads.map(\.rawValue).sorted() == results.map(\.id.rawValue).sorted(),
        "a payload has no result, or several")
}

func checkStaysInsideDirectory(name: String, folder: String) {
    let slash = UInt8(ascii: "/")
    let folders = folder.utf8.split(separator: slash, omittingEmptySubsequences: folder.isEmpty)
    let parts = folders.map { Array($0) } + [Array(name.utf8)]
    let dot = UInt8(ascii: ".")
    check(parts[0].first != dot, "a path is hidden")
    for part in parts {
        check(![[], [dot], [dot, dot]].contains(part), "a path leaves its directory")
        check(part.count <= 255, "a name is too long for a file system")
        check(!part.contains { $0 == slash || $0 < 0x20 }, "a name has an illegal byte")
    }
}
