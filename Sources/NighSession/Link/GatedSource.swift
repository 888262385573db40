import NighCore

/// A file of which only the start goes out until the peer has accepted it. The rest would fill the
/// peer's buffer while a person decides, and hold up every message behind it.
final class GatedSource: PayloadSource {
    /// About what a fast link carries while the acceptance travels.
    static let allowance: Int64 = 512 << 10

    private let source: any PayloadSource
    private var passed: Int64 = 0
    private var isOpen = false

    var attributes: FileAttributes? { source.attributes }
    var onReady: (() -> Void)? {
        get { source.onReady }
        set { source.onReady = newValue }
    }

    init(_ source: any PayloadSource) { self.source = source }

    func open() {
        isOpen = true
        onReady?()
    }

    func next() -> SourceResult {
        guard isOpen || passed < Self.allowance || passed == attributes?.size else { return .wait }
        let result = source.next()
        if case .data(let bytes) = result { passed += Int64(bytes.count) }
        return result
    }

    func close() { source.close() }
}
