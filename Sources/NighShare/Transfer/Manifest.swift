import NighCore
import NighWire

/// An introduction that has been checked, with its names made safe.
struct Manifest {
    struct Attachment {
        let item: ShareItem
        /// Nil for a text.
        let path: PayloadPath?
    }

    /// Files first, as a receipt lists them.
    private(set) var attachments: [Attachment] = []
    private(set) var indices: [PayloadID: Int] = [:]
    private(set) var fileBytes: UInt64 = 0
    private(set) var textBytes: UInt64 = 0

    init() {}

    init(_ introduction: Introduction) throws(Verdict) {
        if let thing = introduction.unsupported { throw Self.refusal(thing) }
        guard introduction.count > 0 else { throw Self.refusal("nothing of a known kind") }
        for file in introduction.files { try add(file) }
        for text in introduction.texts { try add(text) }
    }

    static func refusal(_ thing: String) -> Verdict {
        Verdict(.unsupported, "the peer offered \(thing), which nigh does not take")
    }

    private mutating func add(_ file: FileMetadata) throws(Verdict) {
        guard let size = UInt64(exactly: file.size ?? 0) else {
            throw Self.refusal("a file of unknown size")
        }
        fileBytes += size
        guard fileBytes <= Int64.max else {
            throw Verdict(.noSpace, "the peer offered more than any disk holds")
        }
        let path = PayloadPath(offeredName: file.name ?? Bytes(), folder: file.folder ?? Bytes())
        let type = String(printing: (file.mimeType ?? Bytes()).taking(ShareLimits.mimeType))
        let item = ShareItem(
            index: attachments.count, kind: .file, name: path.name, folder: path.folder, size: size,
            mimeType: type.isEmpty ? MIMEType.unknown : type)
        try add(Attachment(item: item, path: path), as: file.payloadID)
    }

    private mutating func add(_ text: TextMetadata) throws(Verdict) {
        guard let size = UInt64(exactly: text.size ?? 0), size > 0 else {
            throw Self.refusal("an empty text")
        }
        guard size <= ShareLimits.text, textBytes + size <= ShareLimits.textsPerBatch else {
            throw Self.refusal("more text than it holds in memory")
        }
        textBytes += size
        let title = String(decoding: (text.title ?? Bytes()).taking(1024), as: UTF8.self)
        let item = ShareItem(
            index: attachments.count, kind: text.kind, name: ShareEntry.printable(title), size: size
        )
        try add(Attachment(item: item, path: nil), as: text.payloadID)
    }

    private mutating func add(_ attachment: Attachment, as wireID: Int64?) throws(Verdict) {
        guard let wireID, wireID != 0,
            indices.updateValue(attachments.count, forKey: PayloadID(wireID: wireID)) == nil
        else { throw Verdict(.protocolError, "the peer's items do not have a payload id each") }
        attachments.append(attachment)
    }
}

extension PayloadID {
    init(wireID: Int64) { self.init(rawValue: UInt64(bitPattern: wireID)) }

    var wireID: Int64 { Int64(bitPattern: rawValue) }
}
