import NighCore

/// One run of another program, and so one `PeerID`. Its listing, its links and its seats share it.
final class Contact {
    let id: PeerID
    /// Empty until a peer that was dialled by address has spoken.
    var endpoint: String
    /// The last way to it that discovery knew, or the address that the application gave.
    var route: (any Route)?
    /// The seats that vouch for `key`. Until there is one, another key may take its place.
    var seatCount = 0
    private(set) var key: Key?
    private(set) var name: [UInt8]
    private(set) var peer: SessionPeer

    fileprivate init(id: PeerID, endpoint: String, name: [UInt8]) {
        self.id = id
        self.endpoint = endpoint
        self.name = name
        peer = SessionPeer(id: id, name: name, key: nil)
    }

    func update(name: [UInt8], key: Key?) {
        guard name != self.name || key != self.key else { return }
        (self.name, self.key) = (name, key)
        peer = SessionPeer(id: id, name: name, key: key)
    }
}

/// Finds the contacts that something else still holds.
final class Contacts {
    private struct Reference {
        weak var contact: Contact?
    }

    private let nextID: () -> UInt64
    private var references: [Reference] = []

    init(nextID: @escaping () -> UInt64) { self.nextID = nextID }

    func first(where matches: (Contact) -> Bool) -> Contact? {
        for reference in references {
            if let contact = reference.contact, matches(contact) { return contact }
        }
        return nil
    }

    func add(endpoint: String, name: [UInt8]) -> Contact {
        let contact = Contact(id: PeerID(rawValue: nextID()), endpoint: endpoint, name: name)
        if references.count == references.capacity { references.removeAll { $0.contact == nil } }
        references.append(Reference(contact: contact))
        return contact
    }

    /// The one that advertises so.
    func advertising(as endpoint: String, name: [UInt8]) -> Contact {
        first { $0.endpoint == endpoint && $0.name == name } ?? add(endpoint: endpoint, name: name)
    }

    /// The one that proved `key`, or for which a member vouched.
    func holding(_ key: Key, endpoint: String, name: [UInt8]) -> Contact {
        let contact =
            first { $0.endpoint == endpoint && $0.key == key }
            ?? first { $0.endpoint == endpoint && $0.key == nil && $0.name == name }
            ?? add(endpoint: endpoint, name: name)
        contact.update(name: name, key: key)
        return contact
    }
}
