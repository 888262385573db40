import CDBus
import NighSystem

/// Takes values out of a message. libdbus has checked its form and limited its depth.
enum ValueReader {
    static func arguments(of message: OpaquePointer) throws(BusError) -> [BusValue] {
        var iterator = DBusMessageIter()
        guard dbus_message_iter_init(message, &iterator) != 0 else { return [] }
        return try rest(&iterator)
    }

    private static func rest(_ iterator: inout DBusMessageIter) throws(BusError) -> [BusValue] {
        var values: [BusValue] = []
        while let value = try next(&iterator) { values.append(value) }
        return values
    }

    private static func next(_ iterator: inout DBusMessageIter) throws(BusError) -> BusValue? {
        let type = dbus_message_iter_get_arg_type(&iterator)
        guard type != 0 else { return nil }
        defer { _ = dbus_message_iter_next(&iterator) }
        switch Unicode.Scalar(UInt8(truncatingIfNeeded: type)) {
        case "y": return .byte(get(&iterator, 0))
        case "b": return .bool(get(&iterator, dbus_bool_t(0)) != 0)
        case "n": return .int16(get(&iterator, 0))
        case "q": return .uint16(get(&iterator, 0))
        case "i": return .int32(get(&iterator, 0))
        case "u": return .uint32(get(&iterator, 0))
        case "x": return .int64(get(&iterator, 0))
        case "t": return .uint64(get(&iterator, 0))
        case "d": return .double(get(&iterator, 0))
        case "s", "g": return .string(text(&iterator))
        case "o": return .path(text(&iterator))
        case "h":
            // A close-on-exec duplicate, or -1.
            let raw = get(&iterator, Int32(-1))
            guard raw >= 0, let descriptor = try? Descriptor({ raw }) else { throw .noMemory }
            return .descriptor(descriptor)
        case "a": return try array(&iterator)
        case "v":
            var inner = enter(&iterator)
            return try next(&inner).map(BusValue.variant)
        case "r", "e":
            var inner = enter(&iterator)
            return .structure(try rest(&inner))
        default: throw .invalid("a value is of an unknown type")
        }
    }

    private static func array(_ iterator: inout DBusMessageIter) throws(BusError) -> BusValue {
        var inner = enter(&iterator)
        let elementType = dbus_message_iter_get_element_type(&iterator)
        if elementType == typeCode("y") {
            var start: UnsafePointer<UInt8>?
            var count: Int32 = 0
            dbus_message_iter_get_fixed_array(&inner, &start, &count)
            return .bytes(Array(UnsafeBufferPointer(start: start, count: Int(count))))
        }
        guard let signature = dbus_message_iter_get_signature(&iterator) else { throw .noMemory }
        defer { dbus_free(signature) }
        let element = String(cString: signature + 1)
        guard elementType == typeCode("e") else { return .array(of: element, try rest(&inner)) }
        var entries: [(BusValue, BusValue)] = []
        while let pair = try next(&inner)?.elements, pair.count == 2 {
            entries.append((pair[0], pair[1]))
        }
        // A key's type is one letter.
        let types = element.dropFirst().dropLast()
        return .dictionary(key: String(types.prefix(1)), value: String(types.dropFirst()), entries)
    }

    private static func enter(_ iterator: inout DBusMessageIter) -> DBusMessageIter {
        var inner = DBusMessageIter()
        dbus_message_iter_recurse(&iterator, &inner)
        return inner
    }

    private static func text(_ iterator: inout DBusMessageIter) -> String {
        get(&iterator, UnsafePointer<CChar>?.none).map(String.init(cString:)) ?? ""
    }

    private static func get<Value: BitwiseCopyable>(
        _ iterator: inout DBusMessageIter, _ zero: Value
    )
        -> Value
    {
        var value = zero
        withUnsafeMutablePointer(to: &value) { dbus_message_iter_get_basic(&iterator, $0) }
        return value
    }
}
