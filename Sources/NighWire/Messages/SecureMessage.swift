import NighCore

/// An encrypted record in Google's cipher.
package struct SecureMessage: ProtobufMessage {
    /// Kept encoded, since the signature covers these very bytes.
    package var headerAndBody: Bytes?
    package var signature: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &headerAndBody)
        case 2: field.read(into: &signature)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, headerAndBody)
        writer.write(2, signature)
    }
}

package struct HeaderAndBody: ProtobufMessage {
    package var header: SecureHeader?
    package var body: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: try field.read(into: &header)
        case 2: field.read(into: &body)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, header)
        writer.write(2, body)
    }
}

package struct SecureHeader: ProtobufMessage {
    package var signatureScheme: Int32?
    package var encryptionScheme: Int32?
    package var iv: Bytes?
    package var metadata: SecureMetadata?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &signatureScheme)
        case 2: field.read(into: &encryptionScheme)
        case 5: field.read(into: &iv)
        case 6: try field.read(into: &metadata)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, signatureScheme)
        writer.write(2, encryptionScheme)
        writer.write(5, iv)
        writer.write(6, metadata)
    }
}

package struct SecureMetadata: ProtobufMessage {
    package var type: Int32?
    package var version: Int32?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &type)
        case 2: field.read(into: &version)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, type)
        writer.write(2, version)
    }
}

/// What a record holds once decrypted.
package struct DeviceToDeviceMessage: ProtobufMessage {
    package var frame: Bytes?
    package var sequenceNumber: Int32?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &frame)
        case 2: field.read(into: &sequenceNumber)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, frame)
        writer.write(2, sequenceNumber)
    }
}
