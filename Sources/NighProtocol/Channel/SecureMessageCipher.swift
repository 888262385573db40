import NighCore
import NighCrypto
import NighWire

/// Google's records: AES-256-CBC and then HMAC-SHA-256, in a SecureMessage.
final class SecureMessageCipher: RecordCipher {
    let kind = Cipher.aes256CBCHMAC
    let sealer: SecureMessageSealer
    private let decryptor: AESCBC
    private let verifier: HMAC
    private let pool: BufferPool
    private var opened: Int32 = 0

    init(keys: HandshakeKeys, role: Role, pool: BufferPool) throws(CryptoError) {
        sealer = try SecureMessageSealer(keys: keys.recordKeys(of: role), lastNumber: 0)
        let peer = try keys.recordKeys(of: role.opposite)
        decryptor = try AESCBC(key: peer.aes, to: .decrypt)
        verifier = try HMAC(key: peer.hmac)
        self.pool = pool
    }

    func seal(_ frame: EncodedMessage, into output: UnsafeMutableRawBufferPointer)
        throws(ProtocolError) -> Int
    {
        try sealer.seal(frame, into: output)
    }

    /// CBC is serial within a record, but each record has its own IV.
    func reserve(_ count: Int) throws(ProtocolError) -> (any RecordSealer)? {
        try sealer.split(count)
    }

    func open(_ record: Bytes) throws(ProtocolError) -> Bytes {
        // Nothing inside is looked at before the signature holds, so there is no padding oracle.
        guard let envelope = try? SecureMessage(decoding: record),
            let signed = envelope.headerAndBody, let signature = envelope.signature,
            verifier.isValid(signature, for: signed)
        else { throw .forgedRecord }

        let content = try HeaderAndBody.parse(signed, as: "record")
        guard let iv = content.header?.iv, content.header == SecureHeader(iv: iv),
            let body = content.body
        else { throw ProtocolError("a record from the peer names an unknown cipher") }
        let plain = body.destinationForPlaintext(from: pool)
        guard
            let length = try? decryptor.run(
                iv: iv, into: plain.unsafeMutableMemory, feed: { body.withUnsafeBytes($0) })
        else { throw ProtocolError("a record from the peer does not decrypt") }

        let message = try DeviceToDeviceMessage.parse(plain.taking(length), as: "record")
        opened = try opened.advancingRecordNumber(by: 1)
        guard message.sequenceNumber == opened else {
            throw ProtocolError("a record from the peer is replayed or out of order")
        }
        return message.frame ?? Bytes()
    }
}

/// Seals a run of consecutive records. One thread uses it at a time.
final class SecureMessageSealer: RecordSealer {
    private let keys: (aes: Secret, hmac: Secret)
    private let encryptor: AESCBC
    private let signer: HMAC
    private var lastNumber: Int32

    fileprivate init(keys: (aes: Secret, hmac: Secret), lastNumber: Int32) throws(CryptoError) {
        self.keys = keys
        self.lastNumber = lastNumber
        encryptor = try AESCBC(key: keys.aes, to: .encrypt)
        signer = try HMAC(key: keys.hmac)
    }

    /// A sealer for the next `count` records, which this one then skips.
    fileprivate func split(_ count: Int) throws(ProtocolError) -> SecureMessageSealer {
        let other = try withCrypto { try SecureMessageSealer(keys: keys, lastNumber: lastNumber) }
        lastNumber = try lastNumber.advancingRecordNumber(by: count)
        return other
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
        lastNumber = try lastNumber.advancingRecordNumber(by: 1)
        var plain = ProtobufWriter()
        plain.write(1, frame)
        plain.write(2, lastNumber)
        let bodyLength = AESCBC.paddedLength(plain.message.count)

        var header = ProtobufWriter()
        header.write(1, SecureHeader(iv: iv))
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
}

extension SecureHeader {
    private static let hmacSHA256: Int32 = 1
    private static let aes256CBC: Int32 = 2
    private static let deviceToDeviceMessage: Int32 = 13

    fileprivate init(iv: Bytes) {
        var metadata = SecureMetadata()
        metadata.type = Self.deviceToDeviceMessage
        metadata.version = 1
        self.init()
        signatureScheme = Self.hmacSHA256
        encryptionScheme = Self.aes256CBC
        self.iv = iv
        self.metadata = metadata
    }
}

extension Int32 {
    fileprivate func advancingRecordNumber(by count: Int) throws(ProtocolError) -> Int32 {
        guard let number = Int32(exactly: Int64(self) + Int64(count)) else {
            throw ProtocolError("the connection has used all its record numbers; connect again")
        }
        return number
    }
}
