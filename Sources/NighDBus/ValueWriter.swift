import CDBus

/// Puts values into a message, having checked all that libdbus or the bus would not forgive.
struct ValueWriter {
    /// The specification allows 64 containers in all, and 32 of one kind.
    private static let depthLimit = 32
    /// Half of what the system bus takes. An item counts for more than its framing.
    private static let sizeLimit = 16 << 20
    private static let itemCost = 16
    /// The system bus's limit for one message.
    private static let descriptorLimit = 16

    private var size = 0
    private var descriptors = 0

    static func append(_ values: [BusValue], to message: OpaquePointer) throws(BusError) {
        guard !values.isEmpty else { return }
        try check(values.map(\.signature).joined(), is: "signature", dbus_signature_validate)
        var writer = ValueWriter()
        var iterator = DBusMessageIter()
        dbus_message_iter_init_append(message, &iterator)
        for value in values {
            try check(value.signature, is: "type", dbus_signature_validate_single)
            try writer.write(value, to: &iterator, depth: 0)
        }
    }

    /// The value's signature is known to be valid.
    private mutating func write(_ value: BusValue, to iterator: inout DBusMessageIter, depth: Int)
        throws(BusError)
    {
        guard depth <= Self.depthLimit else { throw .invalid("a value is nested too deeply") }
        try count(Self.itemCost)
        switch value {
        case .byte(let number): try put(number, as: "y", &iterator)
        case .bool(let flag): try put(dbus_bool_t(flag ? 1 : 0), as: "b", &iterator)
        case .int16(let number): try put(number, as: "n", &iterator)
        case .uint16(let number): try put(number, as: "q", &iterator)
        case .int32(let number): try put(number, as: "i", &iterator)
        case .uint32(let number): try put(number, as: "u", &iterator)
        case .int64(let number): try put(number, as: "x", &iterator)
        case .uint64(let number): try put(number, as: "t", &iterator)
        case .double(let number): try put(number, as: "d", &iterator)
        case .string(let text):
            try check(text, is: "string", dbus_validate_utf8)
            try write(text: text, as: "s", &iterator)
        case .path(let text):
            try check(text, is: "path", dbus_validate_path)
            try write(text: text, as: "o", &iterator)
        case .descriptor(let descriptor):
            descriptors += 1
            guard descriptors <= Self.descriptorLimit else {
                throw .invalid("a message holds too many descriptors")
            }
            try put(descriptor.raw, as: "h", &iterator)
        case .bytes(let bytes):
            try count(bytes.count)
            try nest("a", "y", in: &iterator) { inner throws(BusError) in
                let succeeded = bytes.withUnsafeBytes {
                    var start = $0.baseAddress
                    return dbus_message_iter_append_fixed_array(
                        &inner, typeCode("y"), &start, Int32($0.count))
                }
                try allocate(succeeded)
            }
        case .array(let type, let elements):
            guard type.utf8.first != UInt8(ascii: "{") else {
                throw .invalid("an array of entries must be given as a dictionary")
            }
            try count(type.utf8.count)
            try nest("a", type, in: &iterator) { inner throws(BusError) in
                for element in elements {
                    try expect(element, is: type)
                    try write(element, to: &inner, depth: depth + 1)
                }
            }
        case .dictionary(let keyType, let valueType, let entries):
            try nest("a", "{\(keyType)\(valueType)}", in: &iterator) { inner throws(BusError) in
                for (key, value) in entries {
                    try expect(key, is: keyType)
                    try expect(value, is: valueType)
                    try nest("e", nil, in: &inner) { entry throws(BusError) in
                        try write(key, to: &entry, depth: depth + 2)
                        try write(value, to: &entry, depth: depth + 2)
                    }
                }
            }
        case .structure(let fields):
            try nest("r", nil, in: &iterator) { inner throws(BusError) in
                for field in fields {
                    try check(field.signature, is: "type", dbus_signature_validate_single)
                    try write(field, to: &inner, depth: depth + 1)
                }
            }
        case .variant(let content):
            let type = content.signature
            try check(type, is: "type", dbus_signature_validate_single)
            try count(type.utf8.count)
            try nest("v", type, in: &iterator) { inner throws(BusError) in
                try write(content, to: &inner, depth: depth + 1)
            }
        }
    }

    private mutating func count(_ bytes: Int) throws(BusError) {
        guard bytes <= Self.sizeLimit - size else { throw .invalid("a message is too large") }
        size += bytes
    }

    private mutating func write(
        text: String, as type: Unicode.Scalar, _ iterator: inout DBusMessageIter
    ) throws(BusError) {
        try count(text.utf8.count)
        let succeeded = text.withCString {
            var start = $0
            return dbus_message_iter_append_basic(&iterator, typeCode(type), &start)
        }
        try allocate(succeeded)
    }
}

func typeCode(_ letter: Unicode.Scalar) -> Int32 { Int32(letter.value) }

private func expect(_ value: BusValue, is type: String) throws(BusError) {
    guard value.signature == type else {
        throw .invalid("a value of type \(value.signature) stands among those of type \(type)")
    }
}

private func put(
    _ value: some BitwiseCopyable, as type: Unicode.Scalar, _ iterator: inout DBusMessageIter
) throws(BusError) {
    let succeeded = withUnsafePointer(to: value) {
        dbus_message_iter_append_basic(&iterator, typeCode(type), $0)
    }
    try allocate(succeeded)
}

private func nest(
    _ type: Unicode.Scalar, _ content: String?, in iterator: inout DBusMessageIter,
    _ fill: (inout DBusMessageIter) throws(BusError) -> Void
) throws(BusError) {
    var inner = DBusMessageIter()
    try allocate(dbus_message_iter_open_container(&iterator, typeCode(type), content, &inner))
    do {
        try fill(&inner)
    } catch {
        dbus_message_iter_abandon_container(&iterator, &inner)
        throw error
    }
    try allocate(dbus_message_iter_close_container(&iterator, &inner))
}
