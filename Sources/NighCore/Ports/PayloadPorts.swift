/// Where an outgoing file or stream comes from. No method blocks or calls back.
package protocol PayloadSource: AnyObject {
    /// Called when `next`, having said to wait, has something new.
    var onReady: (() -> Void)? { get set }
    /// A file's, known once `next` has given data or the end.
    var attributes: FileAttributes? { get }

    func next() -> SourceResult
    /// Also drops `onReady`.
    func close()
}

package enum SourceResult {
    /// At least one byte.
    case data(Bytes)
    case wait
    case end
    case failed(NighError)
}

package struct FileAttributes: Sendable {
    package let size: Int64
    package let modifiedMilliseconds: Int64

    package init(size: Int64, modifiedMilliseconds: Int64) {
        self.size = size
        self.modifiedMilliseconds = modifiedMilliseconds
    }
}

/// Where an incoming file or stream goes. No method blocks or calls back.
package protocol PayloadSink: AnyObject {
    /// The last event is `finished` or `failed`, and comes once all is cleaned up.
    var onEvent: ((SinkEvent) -> Void)? { get set }

    func write(_ bytes: Bytes)
    func finish()
    /// Fails with `error`, unless it is too late to keep the sink from finishing.
    func abort(_ error: NighError)
}

/// Where the files of one batch go. No method blocks or calls back.
package protocol BatchDestination: AnyObject {
    /// Equal for destinations that share their free space.
    var volume: UInt64 { get }
    /// As it was when the destination was chosen. Nil if it is not known.
    var freeBytes: UInt64? { get }

    func sink(for offer: Offer) -> any PayloadSink
    /// After its sinks, makes the stored files' names durable, and removes the folders that it
    /// made and left empty.
    func close(completion: @escaping (NighError?) -> Void)
}

package enum SinkEvent {
    /// What one `write` gave is out of memory.
    case stored(Bytes)
    case finished(path: [UInt8]?)
    case failed(NighError)
}
