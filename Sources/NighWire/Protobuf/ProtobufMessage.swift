import NighCore

/// A proto2 message. Every field is optional, because presence matters to Google's validator.
package protocol ProtobufMessage: Equatable, Sendable {
    init()
    /// Takes one field from the wire, and ignores it if it is unknown.
    mutating func merge(_ field: ProtobufField) throws(WireError)
    func write(to writer: inout ProtobufWriter)
}

extension ProtobufMessage {
    /// Fields that hold bytes are views of `bytes`, not copies.
    package init(decoding bytes: Bytes) throws(WireError) {
        self.init()
        try merge(from: bytes)
    }

    package var encoded: EncodedMessage {
        var writer = ProtobufWriter()
        write(to: &writer)
        return writer.message
    }

    /// No schema here is recursive, so nesting is bounded by the types themselves.
    mutating func merge(from bytes: Bytes) throws(WireError) {
        var reader = ByteReader(bytes)
        while !reader.isAtEnd { try merge(ProtobufField(from: &reader)) }
    }
}
