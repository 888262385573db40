import NighCore
import NighCrypto
import NighWire

/// The contents of the file of remembered peers, in format 1. See docs/remembered-peers.md.
package enum StoredPeers {
    private struct Entry: ProtobufMessage {
        var key: Bytes?
        var name: Bytes?
        var serviceID: Bytes?
        var since: Int64?

        mutating func merge(_ field: ProtobufField) throws(WireError) {
            switch field.number {
            case 1: field.read(into: &key)
            case 2: field.read(into: &name)
            case 3: field.read(into: &serviceID)
            case 4: field.read(into: &since)
            default: break
            }
        }

        func write(to writer: inout ProtobufWriter) {
            writer.write(1, key)
            writer.write(2, name)
            writer.write(3, serviceID)
            writer.write(4, since)
        }
    }

    private struct List: ProtobufMessage {
        var entries: [Entry] = []

        mutating func merge(_ field: ProtobufField) throws(WireError) {
            // One past the limit is enough to refuse the file.
            guard field.number == 1, entries.count <= Limits.rememberedPeers else { return }
            try field.append(to: &entries)
        }

        func write(to writer: inout ProtobufWriter) {
            for entry in entries { writer.write(1, entry) }
        }
    }

    package static func encode(_ peers: [RememberedPeer]) -> [UInt8] {
        let entries = peers.map {
            Entry(
                key: Bytes($0.key), name: Bytes(Array($0.name.utf8)),
                serviceID: Bytes(Array($0.serviceID.utf8)), since: $0.sinceMilliseconds)
        }
        return List(entries: entries).encoded.bytes.array
    }

    /// Nil unless every entry is whole.
    package static func decode(_ contents: [UInt8]) -> [RememberedPeer]? {
        guard let list = try? List(decoding: Bytes(contents)),
            list.entries.count <= Limits.rememberedPeers
        else { return nil }
        let peers = list.entries.compactMap { entry -> RememberedPeer? in
            guard let key = entry.key?.array, Ed25519PublicKey(key) != nil, let name = entry.name,
                let serviceID = entry.serviceID, let since = entry.since
            else { return nil }
            return RememberedPeer(
                key: key, name: String(printing: name.array),
                serviceID: String(decoding: serviceID.array, as: UTF8.self),
                sinceMilliseconds: since)
        }
        return peers.count == list.entries.count ? peers : nil
    }
}
