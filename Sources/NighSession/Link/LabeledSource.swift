import NighCore

/// A stream whose first chunk is its name, so that the peer hears of it before it has any data.
final class LabeledSource: PayloadSource {
    private static let version: UInt8 = 1

    let attributes: FileAttributes? = nil
    private let source: any PayloadSource
    private var label: Bytes?

    var onReady: (() -> Void)? {
        get { source.onReady }
        set { source.onReady = newValue }
    }

    init(_ source: any PayloadSource, label: Bytes) {
        self.source = source
        self.label = label
    }

    static func label(for name: String) throws(NighError) -> Bytes {
        guard name.utf8.count <= SessionLimits.streamName else {
            throw NighError(
                .tooLarge, "a stream's name holds \(SessionLimits.streamName) bytes; shorten it")
        }
        return Bytes([version] + (try PayloadPath(sendingName: name, folder: "")).name.utf8)
    }

    /// The name is made as safe as a file's, since a stream can be saved under it.
    static func path(in label: Bytes) -> PayloadPath? {
        guard label.first == version, label.count <= 1 + SessionLimits.streamName else {
            return nil
        }
        return try? PayloadPath(
            receivedName: label.dropping(1).array, folder: [], fallback: "stream")
    }

    func next() -> SourceResult { label.take().map(SourceResult.data) ?? source.next() }

    func close() { source.close() }
}
