import NighCore

/// nigh's offer in a ClientInit, or its answer in a ServerInit. See docs/extensions.md.
package struct HandshakeExtension: ProtobufMessage {
    /// Its field in both messages: far above the numbers that Google assigns.
    package static let fieldNumber = 28265

    package var version: UInt32?
    package var features: UInt64?
    /// The client's hash of the service ID and its request.
    package var binding: Bytes?
    /// The server's, as advertised.
    package var endpointID: Bytes?
    package var endpointInfo: Bytes?

    package init() {}

    package mutating func merge(_ field: ProtobufField) throws(WireError) {
        switch field.number {
        case 1: field.read(into: &version)
        case 2: field.read(into: &features)
        case 3: field.read(into: &binding)
        case 4: field.read(into: &endpointID)
        case 5: field.read(into: &endpointInfo)
        default: break
        }
    }

    package func write(to writer: inout ProtobufWriter) {
        writer.write(1, version)
        writer.write(2, features)
        writer.write(3, binding)
        writer.write(4, endpointID)
        writer.write(5, endpointInfo)
    }
}
