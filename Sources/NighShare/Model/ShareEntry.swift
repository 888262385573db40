import NighCore

/// One entry of a batch to send.
package struct ShareEntry {
    enum Body {
        case file(PayloadPath, makeSource: (PeerID) -> any PayloadSource)
        case text(Bytes)
        case refused(NighError)
    }

    private static let previewLength = 32

    let item: ShareItem
    let body: Body
    let rawPath: [UInt8]?

    /// Why it cannot be sent to anyone.
    package var refusal: NighError? {
        if case .refused(let error) = body { error } else { nil }
    }

    /// `makeSource` is given the size that the file must still have.
    package init(
        index: Int, rawPath: [UInt8], name: String, folder: String, size: Result<UInt64, NighError>,
        mimeType: String?, makeSource: @escaping (UInt64, PeerID) -> any PayloadSource
    ) {
        self.rawPath = rawPath
        do {
            let size = try size.get()
            let path = try PayloadPath(sendingName: name, folder: folder)
            item = ShareItem(
                index: index, kind: .file, name: path.name, folder: path.folder, size: size,
                mimeType: mimeType ?? MIMEType.guess(for: path.name))
            body = .file(path) { makeSource(size, $0) }
        } catch {
            item = ShareItem(
                index: index, kind: .file, name: String(printing: name.utf8),
                folder: String(printing: folder.utf8), size: 0)
            body = .refused(error)
        }
    }

    package init(index: Int, text: String, kind: ShareKind?) throws(NighError) {
        guard kind != .file else {
            throw NighError(.invalidArgument, "a text cannot be of the kind file; give a path")
        }
        let host = text.utf8.count <= ShareLimits.text ? Self.host(ofLink: text) : nil
        let kind = kind ?? (host == nil ? .text : .url)
        // A link that was pasted or piped comes with a line end, which a browser would choke on.
        let text = kind == .url && host != nil ? text.trimmed : text
        let size = text.utf8.count
        let preview = text.fitting(bytes: Self.previewLength)
        let title =
            (kind == .url ? host : nil) ?? (preview + (preview.utf8.count < size ? "…" : ""))
        rawPath = nil
        item = ShareItem(index: index, kind: kind, name: Self.printable(title), size: UInt64(size))
        body =
            switch size {
            case 0: .refused(NighError(.invalidArgument, "an empty text cannot be sent"))
            case ...ShareLimits.text: .text(Bytes(Array(text.utf8)))
            default:
                .refused(
                    NighError(
                        .tooLarge,
                        "a text holds at most \(ShareLimits.text) bytes, not \(size); send it as a "
                            + "file"))
            }
    }

    /// A text's title on one line.
    static func printable(_ title: String) -> String {
        let line = title.fitting(bytes: ShareLimits.title).replacingScalars(with: " ") {
            $0 == "\n" || $0 == "\r" || $0 == "\t"
        }
        return String(printing: line.utf8)
    }

    /// Nil unless the text is one web link.
    private static func host(ofLink text: String) -> String? {
        let link = text.drop(while: \.isWhitespace)
        let start = link.prefix(8).lowercased()
        guard let scheme = ["http://", "https://"].first(where: start.hasPrefix),
            link.drop(while: { !$0.isWhitespace }).allSatisfy(\.isWhitespace)
        else { return nil }
        let authority = link.dropFirst(scheme.count).prefix { !"/?#".contains($0) }
        // What comes before an @ may be a password, and is not where the link leads.
        return authority.trimmed.split(separator: "@").last.map(String.init)
    }
}
