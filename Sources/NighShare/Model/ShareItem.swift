import NighCore

/// One batch with one peer, in one direction. Never reused.
public struct TransferID: RawRepresentable, Hashable, Sendable {
    public let rawValue: UInt64

    public init(rawValue: UInt64) { self.rawValue = rawValue }
}

/// A transfer, as each of its events describes it.
public struct ShareTransfer: Sendable, Equatable, Identifiable {
    public let id: TransferID
    /// The peer, as far as it is known by now.
    public let device: ShareDevice
    /// Whether this side is the receiver.
    public let isIncoming: Bool
}

/// What an item is. All but a file are text. Later releases may add kinds.
public enum ShareKind: Sendable, CaseIterable {
    case file, text, url, address, phone
}

/// One file or text of a batch.
public struct ShareItem: Sendable, Equatable {
    /// Its place in the batch, from 0. A sender also counts the entries that it could not offer.
    public let index: Int
    public let kind: ShareKind
    /// A file's name, as one safe path component, or a text's title. Printable.
    public let name: String
    /// A safe, printable relative path. It may be empty.
    public let folder: String
    /// In bytes.
    public let size: UInt64
    /// Printable. Empty for a text.
    public let mimeType: String

    package init(
        index: Int, kind: ShareKind, name: String, folder: String = "", size: UInt64,
        mimeType: String = ""
    ) {
        self.index = index
        self.kind = kind
        self.name = name
        self.folder = folder
        self.size = size
        self.mimeType = mimeType
    }
}

/// What a sender wants to give. Nothing is written until it is accepted.
public struct ShareOffer: Sendable, Equatable {
    /// Its `code` is the PIN.
    public let verification: Verification
    /// Never empty.
    public let items: [ShareItem]
    /// Of files and texts, in bytes.
    public let totalSize: UInt64
}

/// The PIN of a transfer, known as soon as the handshake is done.
public struct ShareVerification: Sendable, Equatable {
    /// Its `code` is the PIN.
    public let verification: Verification
    /// Whether to call `confirm` or `decline`. False for a receiver, and after a QR match.
    public let needsAnswer: Bool
}

/// What a receiver tells the sender when it says no.
public enum DeclineReason: Sendable, CaseIterable {
    case declined, noSpace, unsupported
}
