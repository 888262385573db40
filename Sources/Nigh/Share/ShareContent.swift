import NighCore
import NighShare
import NighStorage

/// Something to send.
public struct ShareContent: Sendable {
    enum Source {
        case path(FilePath, name: String?, mimeType: String?)
        case text(String, kind: ShareKind?)
    }

    let source: Source

    /// A file, or a folder with all the files under it. Links inside a folder are not followed.
    ///
    /// - Parameters:
    ///   - path: Leave it in place until the transfer has finished.
    ///   - name: What the receiver calls it. By default, the path's last component.
    ///   - mimeType: A file's. By default it is guessed from the name.
    public static func path(_ path: String, name: String? = nil, mimeType: String? = nil) -> Self {
        .rawPath(FilePath(path.utf8), name: name, mimeType: mimeType)
    }

    /// By default, its kind is `url` if it is one web link, and otherwise `text`.
    public static func text(_ text: String, kind: ShareKind? = nil) -> Self {
        Self(source: .text(text, kind: kind))
    }

    package static func rawPath(_ path: FilePath, name: String?, mimeType: String?) -> Self {
        Self(source: .path(path, name: name, mimeType: mimeType))
    }
}

extension [ShareContent] {
    /// Walks the folders and checks each file, so call it outside the lock.
    func entries(readThrough storage: Storage) throws(NighError) -> [ShareEntry] {
        var entries: [ShareEntry] = []
        let tooMany = NighError(
            .tooLarge,
            "a batch holds at most \(ShareLimits.items) items; send fewer at once, or an archive")
        for content in self {
            let room = ShareLimits.items - entries.count
            guard room > 0 else { throw tooMany }
            switch content.source {
            case .text(let text, let kind):
                entries.append(try ShareEntry(index: entries.count, text: text, kind: kind))
            case .path(let path, let name, let mimeType):
                let name = name?.trimmed.isEmpty == false ? name : nil
                let mimeType = try MIMEType.checked(mimeType)
                let walk = FolderWalk(
                    at: path, name: try name.map(PayloadPath.checked), limit: room)
                guard !walk.isCutShort else { throw tooMany }
                for found in walk.entries {
                    let entry = ShareEntry(
                        index: entries.count, rawPath: found.path.bytes, name: found.name,
                        folder: found.folder, size: found.size,
                        mimeType: found.folder.isEmpty ? mimeType : nil
                    ) { [path = found.path] in
                        storage.source(for: .path(path), promisedSize: $0, to: $1)
                    }
                    entries.append(entry)
                }
            }
        }
        return entries
    }
}
