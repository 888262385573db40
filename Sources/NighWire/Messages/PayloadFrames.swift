import NighCore

/// A piece of a payload, or word that it ended early.
package struct PayloadTransferFrame: ProtobufMessage {
    package enum PacketType: Int32, Sendable {
        case unknown
        case data
        case control
        case ack
    }

    package var packetType: PacketType?
    package var header: PayloadHeader?
    package var chunk: PayloadChunk?
    package var control: ControlMessage?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &packetType)
        case 2: try field.read(into: &header)
        case 3: try field.read(into: &chunk)
        case 4: try field.read(into: &control)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, packetType)
        writer.write(2, header)
        writer.write(3, chunk)
        writer.write(4, control)
    }
}

/// Repeated in every frame of a payload.
package struct PayloadHeader: ProtobufMessage {
    package enum Kind: Int32, Sendable {
        case unknown
        case bytes
        case file
        case stream
    }

    package var id: Int64?
    package var type: Kind?
    /// -1 if unknown.
    package var totalSize: Int64?
    package var fileName: Bytes?
    package var parentFolder: Bytes?
    package var modifiedMillis: Int64?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &id)
        case 2: field.read(into: &type)
        case 3: field.read(into: &totalSize)
        case 5: field.read(into: &fileName)
        case 6: field.read(into: &parentFolder)
        case 7: field.read(into: &modifiedMillis)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, id)
        writer.write(2, type)
        writer.write(3, totalSize)
        writer.write(5, fileName)
        writer.write(6, parentFolder)
        writer.write(7, modifiedMillis)
    }
}

package struct PayloadChunk: ProtobufMessage {
    package static let lastFlag: Int32 = 1

    package var flags: Int32?
    package var offset: Int64?
    package var body: Bytes?
    package var index: Int32?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &flags)
        case 2: field.read(into: &offset)
        case 3: field.read(into: &body)
        case 4: field.read(into: &index)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, flags)
        writer.write(2, offset)
        writer.write(3, body)
        writer.write(4, index)
    }
}

package struct ControlMessage: ProtobufMessage {
    package enum Event: Int32, Sendable {
        case unknown
        case error
        case canceled
        case obsoleteAck
    }

    package var event: Event?
    package var offset: Int64?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &event)
        case 2: field.read(into: &offset)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, event)
        writer.write(2, offset)
    }
}
