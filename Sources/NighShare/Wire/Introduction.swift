import NighCore
import NighWire

/// What a sender offers.
struct Introduction: ProtobufMessage {
    private static let ordinaryShare: Int32 = 1

    /// With the files of apps among them.
    var files: [FileMetadata] = []
    var texts: [TextMetadata] = []
    var startTransfer: Bool?
    var useCase: Int32?
    /// nigh's own: the next introduction continues this one.
    var hasMore: Bool?
    /// The first thing in it that nigh does not take.
    private(set) var unsupported: String?

    var count: Int { files.count + texts.count }

    /// An empty one, as nigh sends it.
    static var ordinary: Introduction {
        var introduction = Introduction()
        introduction.startTransfer = true
        introduction.useCase = ordinaryShare
        return introduction
    }

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        // An entry takes two bytes on the wire, and a hundred here.
        guard count <= ShareLimits.items else { return }
        switch field.number {
        case 1: try field.append(to: &files)
        case 2: try field.append(to: &texts)
        case 4: unsupported = unsupported ?? "Wi-Fi credentials"
        case 5:
            var app: AppMetadata?
            try field.read(into: &app)
            if let app { add(app) }
        case 6: field.read(into: &startTransfer)
        case 7: unsupported = unsupported ?? "a stream"
        case 8: field.read(into: &useCase)
        case ShareFrame.extensionNumber: field.read(into: &hasMore)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        for file in files { writer.write(1, file) }
        for text in texts { writer.write(2, text) }
        writer.write(6, startTransfer)
        writer.write(8, useCase)
        writer.write(ShareFrame.extensionNumber, hasMore)
    }

    mutating func append(_ next: Introduction) {
        files += next.files
        texts += next.texts
        unsupported = unsupported ?? next.unsupported
        hasMore = next.hasMore
    }

    private mutating func add(_ app: AppMetadata) {
        guard app.names.count == app.payloadIDs.count, app.names.count == app.sizes.count else {
            unsupported = unsupported ?? "an app whose list of files is broken"
            return
        }
        files += app.names.indices.prefix(ShareLimits.items + 1).map {
            FileMetadata(
                name: app.names[$0], kind: .app, payloadID: app.payloadIDs[$0], size: app.sizes[$0],
                mimeType: Bytes(Array(MIMEType.androidApp.utf8)))
        }
    }
}

struct FileMetadata: ProtobufMessage {
    enum Kind: Int32 {
        case unknown, image, video, app, audio, document, contact
    }

    var name: Bytes?
    var kind: Kind?
    var payloadID: Int64?
    var size: Int64?
    var mimeType: Bytes?
    var id: Int64?
    var folder: Bytes?

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &name)
        case 2: field.read(into: &kind)
        case 3: field.read(into: &payloadID)
        case 4: field.read(into: &size)
        case 5: field.read(into: &mimeType)
        case 6: field.read(into: &id)
        case 7: field.read(into: &folder)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(1, name)
        writer.write(2, kind)
        writer.write(3, payloadID)
        writer.write(4, size)
        writer.write(5, mimeType)
        writer.write(6, id)
        writer.write(7, folder)
    }
}

struct TextMetadata: ProtobufMessage {
    /// Each kind's number is its place here, from 1.
    private static let kinds: [ShareKind] = [.text, .url, .address, .phone]

    var title: Bytes?
    /// Plain text stands in for a kind that nigh does not know.
    var kind = ShareKind.text
    var payloadID: Int64?
    var size: Int64?
    var id: Int64?

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 2: field.read(into: &title)
        case 3:
            var number: Int?
            field.read(into: &number)
            if let number, (1...Self.kinds.count).contains(number) { kind = Self.kinds[number - 1] }
        case 4: field.read(into: &payloadID)
        case 5: field.read(into: &size)
        case 6: field.read(into: &id)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        writer.write(2, title)
        writer.write(3, Self.kinds.firstIndex(of: kind).map { $0 + 1 })
        writer.write(4, payloadID)
        writer.write(5, size)
        writer.write(6, id)
    }
}

/// An Android app, as one or more files. nigh only reads it.
private struct AppMetadata: ProtobufMessage {
    var payloadIDs: [Int64] = []
    var names: [Bytes] = []
    var sizes: [Int64] = []

    mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 3: try field.append(to: &payloadIDs)
        case 5: field.append(to: &names)
        case 6: try field.append(to: &sizes)
        default: break
        }
    }

    func write(to writer: inout ProtobufWriter) {
        for id in payloadIDs { writer.write(3, id) }
        for name in names { writer.write(5, name) }
        for size in sizes { writer.write(6, size) }
    }
}
