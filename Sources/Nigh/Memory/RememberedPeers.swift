import NighCore
import NighCrypto
import NighProtocol
import NighStorage
import NighSystem
import NighWire

/// The peers that a state directory remembers, for all services. Several processes may use one
/// directory at once. Each call reads the disk, and so blocks.
public struct RememberedPeers: Sendable {
    /// The most that a directory holds.
    public static let limit = Limits.rememberedPeers

    private let list: StateFile
    /// Apart from the list, so that moving a damaged list away leaves this side known to others.
    private let identity: StateFile

    /// Touches no file.
    public init(stateDirectory: String) throws(NighError) {
        try Options.check(stateDirectory: stateDirectory)
        func file(_ kind: String, _ name: String) throws(NighError) -> StateFile {
            try StateFile(
                directory: stateDirectory, name: name, kind: kind, version: 1, isSecret: true)
        }
        list = try file("peers", "remembered")
        identity = try file("identity", "own")
    }

    /// Oldest first. A damaged list is an error, and is left as it is.
    public func all() throws(NighError) -> [RememberedPeer] {
        guard let contents = try list.read() else { return [] }
        guard let peers = StoredPeers.decode(contents) else {
            throw list.damaged("an entry cannot be read")
        }
        return peers
    }

    /// Counts from the next handshake on, in every process. Open connections stay.
    public func forget(id: String) throws(NighError) {
        let id = id.trimmed.lowercased()
        // Locking would make the directory.
        guard try all().contains(where: { $0.id == id }) else {
            throw NighError(
                .unknownID,
                "no remembered peer has the id \(id.fitting(bytes: 64).quoted); list them to see")
        }
        try change { $0.removeAll { $0.id == id } }
    }

    /// A key that is already there keeps its date, and its name unless `renames` is set.
    func add(key: [UInt8], name: String, renames: Bool, serviceID: String) throws(NighError)
        -> RememberedPeer
    {
        try change { peers throws(NighError) in
            let index = peers.firstIndex { $0.key == key && $0.serviceID == serviceID }
            if let index, !renames { return peers[index] }
            let peer = RememberedPeer(
                key: key, name: name, serviceID: serviceID,
                sinceMilliseconds: index.map { peers[$0].sinceMilliseconds }
                    ?? HostProcess.wallClockMilliseconds)
            if let index {
                peers[index] = peer
            } else if peers.count < Self.limit {
                peers.append(peer)
            } else {
                throw NighError(
                    .exhausted, "a directory remembers at most \(Self.limit) peers; forget some")
            }
            return peer
        }
    }

    /// What cannot be read is logged and left out, so that the people compare codes instead.
    func recall(serviceID: String, log: Log) -> Recollection {
        var recollection = Recollection()
        do {
            recollection.peers = try all().filter { $0.serviceID == serviceID }
        } catch {
            log(.warning, "no peer can be recognized: \(error.message)")
        }
        do {
            recollection.seed = try storedSeed() ?? newSeed(log: log)
        } catch {
            log(.warning, "no peer can remember this side: \(error.message)")
        }
        return recollection
    }

    /// A read-only home is common, and no cause for a warning at every handshake.
    private func newSeed(log: Log) -> [UInt8]? {
        do {
            return try identity.locked { () throws(NighError) in
                if let seed = try storedSeed() { return seed }
                guard let seed = try? secureRandomBytes(Secret.length) else {
                    throw NighError(.unavailable, "libcrypto gave no random bytes")
                }
                try identity.write(seed)
                return seed
            }
        } catch {
            log(.info, "no peer can remember this side: \(error.message)")
            return nil
        }
    }

    private func storedSeed() throws(NighError) -> [UInt8]? {
        guard let seed = try identity.read() else { return nil }
        guard seed.count == Secret.length else { throw identity.damaged("its length is wrong") }
        return seed
    }

    private func change<Value>(_ edit: (inout [RememberedPeer]) throws(NighError) -> Value)
        throws(NighError) -> Value
    {
        try list.locked { () throws(NighError) in
            let before = try all()
            var peers = before
            let value = try edit(&peers)
            if peers != before { try list.write(StoredPeers.encode(peers)) }
            return value
        }
    }
}
