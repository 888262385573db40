import Glibc
import NighCore
import NighSession
import NighStorage
import NighSystem

// Files are opened and bytes are copied before the lock is taken, so that nothing blocks under it.
extension Session {
    /// The longest message, in bytes.
    public static let messageLimit = SessionLimits.message
    /// The longest unreliable message that goes by UDP. A longer one takes the reliable link.
    public static let datagramLimit = SessionLimits.datagram
    /// In bytes of UTF-8.
    public static let streamNameLimit = SessionLimits.streamName

    /// Sends a message, which overtakes resources and streams.
    ///
    /// All of the peers take a reliable one or none does: after `NighError.Code.full`, the delegate
    /// hears when there is room again. An unreliable one is dropped where there is no room.
    /// Having no recipient is no error here, as it is for a resource or a stream.
    public func send(
        _ message: some Collection<UInt8>, to peers: Recipients<PeerID> = .everyone,
        mode: SendMode = .reliable
    ) throws(NighError) {
        try OutgoingMessage.check(length: message.count)
        func copy(_ body: UnsafeRawBufferPointer) -> Result<OutgoingMessage, NighError> {
            Result { () throws(NighError) in try OutgoingMessage(copying: body, mode: mode) }
        }
        let copied =
            message.withContiguousStorageIfAvailable { copy(UnsafeRawBufferPointer($0)) }
            ?? Array(message).withUnsafeBytes(copy)
        try send(copied.get(), to: peers)
    }

    /// Whether unreliable messages to `peer` go by UDP just now, rather than over its link.
    public func usesDatagrams(with peer: PeerID) throws(NighError) -> Bool {
        try withGroup { group throws(NighError) in try group.usesDatagrams(with: peer) }
    }

    /// Sends a regular file, by default under its own name. Leave it in place until its results.
    @discardableResult
    public func sendResource(
        at path: String, withName name: String? = nil, to peers: Recipients<PeerID> = .everyone
    )
        throws(NighError) -> PayloadID
    {
        try sendResource(at: FilePath(path.utf8), name: name, to: peers)
    }

    /// Sends all of an open regular file, whatever its position. The descriptor is duplicated.
    @discardableResult
    public func sendResource(
        from descriptor: Int32, withName name: String, to peers: Recipients<PeerID> = .everyone
    )
        throws(NighError) -> PayloadID
    {
        try send(ReadableFile(duplicating: descriptor), name: name, to: peers)
    }

    /// Sends all that can be read from a pipe, socket, terminal or file. The descriptor is
    /// duplicated. The name follows the rules of a file's, and peers hear of it at once.
    @discardableResult
    public func sendStream(
        from descriptor: Int32, withName name: String, to peers: Recipients<PeerID> = .everyone
    )
        throws(NighError) -> PayloadID
    {
        let stream = try StreamHandle(duplicating: descriptor, to: .read)
        return try withGroup { group throws(NighError) in
            try group.sendStream(named: name, to: peers.chosen) { () throws(NighError) in
                try storage.source(for: stream)
            }
        }
    }

    /// Starts a stream, and returns a blocking socket that is yours to write and to close. Write
    /// with `MSG_NOSIGNAL`, since it breaks when the last peer has canceled or gone.
    public func startStream(withName name: String, to peers: Recipients<PeerID> = .everyone)
        throws(NighError)
        -> (id: PayloadID, descriptor: Int32)
    {
        try Self.lendingSocket { end throws(NighError) in
            try sendStream(from: end, withName: name, to: peers)
        }
    }

    /// Accepts an offer into an existing directory, under the offer's name or `name`. The file
    /// appears only when whole and synced, never replaces another, and never leaves the directory.
    public func receive(
        _ payload: PayloadID, intoDirectory directory: String, as name: String? = nil
    )
        throws(NighError)
    {
        try receive(payload, into: FilePath(directory.utf8), name: name)
    }

    /// Accepts an offer and writes it to a pipe, socket or file. The descriptor is duplicated,
    /// and the duplicate closed at the end, whether or not all arrived: only the result tells.
    public func receive(_ payload: PayloadID, intoDescriptor descriptor: Int32) throws(NighError) {
        let stream = try StreamHandle(duplicating: descriptor, to: .write)
        try withGroup { group throws(NighError) in
            try group.accept(payload) { lane, _ throws(NighError) in
                try storage.sink(for: stream, from: lane)
            }
        }
    }

    /// Accepts an offer, and returns a blocking socket that is yours to read and to close. While
    /// it is not read, everything else from that peer waits too.
    public func openStream(_ payload: PayloadID) throws(NighError) -> Int32 {
        try Self.lendingSocket { end throws(NighError) in try receive(payload, intoDescriptor: end)
        }
        .descriptor
    }

    /// Cancels a resource or stream in either direction, or refuses an offer: for one peer, or all.
    public func cancel(_ payload: PayloadID, for peer: PeerID? = nil) throws(NighError) {
        try withGroup { group throws(NighError) in try group.cancel(payload, for: peer) }
    }

    package func send(
        copying message: UnsafeRawBufferPointer, to peers: Recipients<PeerID>, mode: SendMode
    )
        throws(NighError)
    {
        try send(OutgoingMessage(copying: message, mode: mode), to: peers)
    }

    package func sendResource(at path: FilePath, name: String?, to peers: Recipients<PeerID>)
        throws(NighError) -> PayloadID
    {
        try send(ReadableFile(at: path), name: name ?? path.lastComponent, to: peers)
    }

    package func receive(_ payload: PayloadID, into path: FilePath, name: String?) throws(NighError)
    {
        let name = try name.map(PayloadPath.checked)
        let directory = try Directory(at: path)
        try withGroup { group throws(NighError) in
            try group.accept(payload) { storage.sink(for: $1, in: directory, as: name, from: $0) }
        }
    }

    private var storage: Storage { context.engine.storage }

    private func send(_ message: OutgoingMessage, to peers: Recipients<PeerID>) throws(NighError) {
        try withGroup { group throws(NighError) in try group.send(message, to: peers.chosen) }
    }

    private func send(_ file: ReadableFile, name: String, to peers: Recipients<PeerID>)
        throws(NighError)
        -> PayloadID
    {
        let path = try PayloadPath(sendingName: name, folder: "")
        return try withGroup { group throws(NighError) in
            try group.sendResource(path, holdsDescriptor: file.holdsDescriptor, to: peers.chosen) {
                storage.source(for: file, to: $0)
            }
        }
    }

    /// Lends one end of a new socket pair to `body`, and returns the other if that succeeds.
    private static func lendingSocket<Value>(to body: (Int32) throws(NighError) -> Value)
        throws(NighError) -> (id: Value, descriptor: Int32)
    {
        var ends: [Int32] = [-1, -1]
        let type = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue)
        guard socketpair(AF_UNIX, type, 0, &ends) == 0 else {
            throw Errno(errno).explaining("cannot make a stream's socket", otherwise: .exhausted)
        }
        defer { Glibc.close(ends[0]) }
        do {
            return (try body(ends[0]), ends[1])
        } catch {
            Glibc.close(ends[1])
            throw error
        }
    }
}
