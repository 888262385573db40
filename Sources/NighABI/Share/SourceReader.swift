import CNigh
import Nigh

/// A caller's array of sources. Its stride is their `size`, which may be a newer header's.
func contents(_ sources: UnsafePointer<nigh_share_source>?, count: Int) throws(NighError)
    -> [ShareContent]
{
    let checked = try elements(sources, count: count, atMost: NIGH_LIMIT_SHARE_ITEMS, "sources")
    guard let start = checked.baseAddress else { return [] }
    let stride = Int(try sized(start, "sources[0]").size)
    guard stride.isMultiple(of: MemoryLayout<nigh_share_source>.alignment) else {
        throw NighError(
            .invalidArgument, "sources[0].size is \(stride); set it to sizeof(nigh_share_source)")
    }
    return try checked.indices.map { index throws(NighError) in
        let (address, name) = (UnsafeRawPointer(start) + index * stride, "sources[\(index)]")
        guard address.load(as: UInt32.self) == stride else {
            throw NighError(.invalidArgument, "\(name).size is not that of sources[0]; set it")
        }
        return try content(
            sized(address.assumingMemoryBound(to: nigh_share_source.self), name), name)
    }
}

func offersFirst(_ flags: nigh_share_flags) throws(NighError) -> Bool {
    guard flags & ~nigh_share_flags(NIGH_SHARE_OFFER_FIRST) == 0 else {
        throw NighError(
            .unsupported, "flags has a bit that this libnigh lacks; install a newer one")
    }
    return flags != 0
}

private func content(_ source: nigh_share_source, _ name: String) throws(NighError) -> ShareContent
{
    let kind: ShareKind? =
        source.kind == 0 ? nil : try enumCase(source.kind, \.number, "kind of item")
    guard (source.path == nil) != (source.text == nil) else {
        throw NighError(.invalidArgument, "\(name) needs either a path or a text")
    }
    guard kind == nil || (kind == .file) == (source.path != nil) else {
        throw NighError(
            .invalidArgument, "\(name) has the wrong kind: a path is a file, and a text is not")
    }
    if source.path != nil {
        return .rawPath(
            try filePath(source.path, "\(name).path"),
            name: try optionalText(source.name, "\(name).name"),
            mimeType: try optionalText(source.mime_type, "\(name).mime_type"))
    }
    guard source.name == nil, source.mime_type == nil else {
        throw NighError(.invalidArgument, "\(name) is a text, which takes no name or MIME type")
    }
    return .text(try text(source.text, "\(name).text"), kind: kind)
}
