import NighCore

/// The envelope of each handshake message.
package struct Ukey2Message: ProtobufMessage {
    package enum Kind: Int32, Sendable {
        case alert = 1
        case clientInit, serverInit, clientFinished
    }

    package var type: Kind?
    package var data: Bytes?

    package init() {}

    /// Refuses a repeated field. The transcript joins two messages with no delimiter, so a
    /// relay could otherwise move a second body from one to the other and keep the code.
    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1 where type == nil: field.read(into: &type)
        case 2 where data == nil: field.read(into: &data)
        case 1, 2: throw .malformed("envelope, which repeats a field,")
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, type)
        writer.write(2, data)
    }
}

package struct Ukey2ClientInit: ProtobufMessage {
    package var version: Int32?
    package var random: Bytes?
    package var commitments: [Ukey2Commitment] = []
    package var nextProtocol: Bytes?
    package var offer: HandshakeExtension?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &version)
        case 2: field.read(into: &random)
        case 3: try field.append(to: &commitments)
        case 4: field.read(into: &nextProtocol)
        case HandshakeExtension.fieldNumber: try field.read(into: &offer)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, version)
        writer.write(2, random)
        for commitment in commitments { writer.write(3, commitment) }
        writer.write(4, nextProtocol)
        writer.write(HandshakeExtension.fieldNumber, offer)
    }
}

/// A cipher, and the hash of the client's last message should the server choose it.
package struct Ukey2Commitment: ProtobufMessage {
    package var cipher: Int32?
    package var hash: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &cipher)
        case 2: field.read(into: &hash)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, cipher)
        writer.write(2, hash)
    }
}

package struct Ukey2ServerInit: ProtobufMessage {
    package var version: Int32?
    package var random: Bytes?
    package var cipher: Int32?
    package var publicKey: GenericPublicKey?
    package var answer: HandshakeExtension?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &version)
        case 2: field.read(into: &random)
        case 3: field.read(into: &cipher)
        case 4: try field.read(into: &publicKey)
        case HandshakeExtension.fieldNumber: try field.read(into: &answer)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, version)
        writer.write(2, random)
        writer.write(3, cipher)
        writer.write(4, publicKey)
        writer.write(HandshakeExtension.fieldNumber, answer)
    }
}

package struct Ukey2ClientFinished: ProtobufMessage {
    package var publicKey: GenericPublicKey?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        if field.number == 1 { try field.read(into: &publicKey) }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, publicKey)
    }
}

package struct Ukey2Alert: ProtobufMessage {
    package enum Kind: Int32, Sendable {
        case badMessage = 1
        case badMessageType
        case incorrectMessage
        case badMessageData
        case badVersion = 100
        case badRandom
        case badCipher
        case badNextProtocol
        case badPublicKey
        case internalError = 200
    }

    package var type: Kind?
    package var text: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &type)
        case 2: field.read(into: &text)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, type)
        writer.write(2, text)
    }
}

package struct GenericPublicKey: ProtobufMessage {
    package enum Kind: Int32, Sendable {
        case p256 = 1
    }

    package var type: Kind?
    package var p256: P256Point?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &type)
        case 2: try field.read(into: &p256)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, type)
        writer.write(2, p256)
    }
}

/// Coordinates are signed and big-endian.
package struct P256Point: ProtobufMessage {
    package var x: Bytes?
    package var y: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &x)
        case 2: field.read(into: &y)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, x)
        writer.write(2, y)
    }
}
