import NighCore
import NighCrypto
import NighWire

/// Seals and opens the records of one connection, which must come in order.
protocol RecordCipher: AnyObject {
    var kind: Cipher { get }

    /// Writes a record without its length, and returns that length. `output` has room for the
    /// frame and `recordOverhead` bytes more.
    func seal(_ frame: EncodedMessage, into output: UnsafeMutableRawBufferPointer)
        throws(ProtocolError) -> Int
    func open(_ record: Bytes) throws(ProtocolError) -> Bytes
}

/// The most that any cipher adds to a frame, or needs as scratch.
let recordOverhead = 128

/// Google's records: AES-256-CBC and then HMAC-SHA-256, in a SecureMessage.
final class SecureMessageCipher: RecordCipher {
    private static let hmacSHA256: Int32 = 1
    private static let aes256CBC: Int32 = 2
    private static let deviceToDeviceMessage: Int32 = 13

    let kind = Cipher.aes256CBCHMAC
    private let encryptor: AESCBC
    private let signer: HMAC
    private let decryptor: AESCBC
    private let verifier: HMAC
    private let pool: BufferPool
    private var sealed: Int32 = 0
    private var opened: Int32 = 0

    init(keys: HandshakeKeys, role: Role, pool: BufferPool) throws(CryptoError) {
        let own = try keys.recordKeys(of: role)
        let peer = try keys.recordKeys(of: role.opposite)
        encryptor = try AESCBC(key: own.aes, to: .encrypt)
        signer = try HMAC(key: own.hmac)
        decryptor = try AESCBC(key: peer.aes, to: .decrypt)
        verifier = try HMAC(key: peer.hmac)
        self.pool = pool
    }

    func seal(_ frame: EncodedMessage, into output: UnsafeMutableRawBufferPointer)
        throws(ProtocolError) -> Int
    {
        let iv = try withCrypto { try secureRandomBytes(AESCBC.blockLength) }
        return try seal(frame, iv: Bytes(iv), into: output)
    }

    /// Lays out the SecureMessage by hand, so that the body is encrypted straight into place.
    func seal(_ frame: EncodedMessage, iv: Bytes, into output: UnsafeMutableRawBufferPointer)
        throws(ProtocolError) -> Int
    {
        sealed = try Self.number(after: sealed)
        var plain = ProtobufWriter()
        plain.write(1, frame)
        plain.write(2, sealed)
        let bodyLength = AESCBC.paddedLength(plain.message.count)

        var header = ProtobufWriter()
        header.write(1, Self.header(iv: iv))
        header.begin(2, length: bodyLength)
        var opening = ProtobufWriter()
        opening.begin(1, length: header.message.count + bodyLength)
        var closing = ProtobufWriter()
        closing.begin(2, length: HMAC.length)

        let signedStart = opening.message.count
        let bodyStart = signedStart + header.message.count
        let signedEnd = bodyStart + bodyLength
        let tagStart = signedEnd + closing.message.count
        opening.message.copy(to: output)
        header.message.copy(to: .init(rebasing: output[signedStart...]))
        try withCrypto {
            _ = try encryptor.run(iv: iv, into: .init(rebasing: output[bodyStart...])) {
                plain.message.forEachPart($0)
            }
            closing.message.copy(to: .init(rebasing: output[signedEnd...]))
            try signer.sign(
                .init(rebasing: output[signedStart..<signedEnd]),
                into: .init(rebasing: output[tagStart...]))
        }
        return tagStart + HMAC.length
    }

    func open(_ record: Bytes) throws(ProtocolError) -> Bytes {
        // Nothing inside is looked at before the signature holds, so there is no padding oracle.
        guard let envelope = try? SecureMessage(decoding: record),
            let signed = envelope.headerAndBody, let signature = envelope.signature,
            verifier.isValid(signature, for: signed)
        else { throw ProtocolError("a record from the peer is forged or damaged") }

        let content = try HeaderAndBody.parse(signed, as: "record")
        guard let iv = content.header?.iv, content.header == Self.header(iv: iv),
            let body = content.body
        else { throw ProtocolError("a record from the peer names an unknown cipher") }
        let buffer = pool.buffer(atLeast: body.count + AESCBC.blockLength)
        guard
            let length = try? decryptor.run(
                iv: iv, into: buffer.memory, feed: { body.withUnsafeBytes($0) })
        else { throw ProtocolError("a record from the peer does not decrypt") }

        let message = try DeviceToDeviceMessage.parse(Bytes(buffer, 0..<length), as: "record")
        opened = try Self.number(after: opened)
        guard message.sequenceNumber == opened else {
            throw ProtocolError("a record from the peer is replayed or out of order")
        }
        return message.frame ?? Bytes()
    }

    private static func header(iv: Bytes) -> SecureHeader {
        var metadata = SecureMetadata()
        metadata.type = deviceToDeviceMessage
        metadata.version = 1
        var header = SecureHeader()
        header.signatureScheme = hmacSHA256
        header.encryptionScheme = aes256CBC
        header.iv = iv
        header.metadata = metadata
        return header
    }

    private static func number(after last: Int32) throws(ProtocolError) -> Int32 {
        guard last < .max else {
            throw ProtocolError("the connection has used all its record numbers; connect again")
        }
        return last + 1
    }
}
