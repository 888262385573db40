import NighSystem

/// An `a{sv}`, without its variants.
package typealias BusProperties = [String: BusValue]

/// A D-Bus value. Nothing about it is checked until it is sent.
package enum BusValue {
    case byte(UInt8)
    case bool(Bool)
    case int16(Int16)
    case uint16(UInt16)
    case int32(Int32)
    case uint32(UInt32)
    case int64(Int64)
    case uint64(UInt64)
    case double(Double)
    case string(String)
    case path(String)
    /// Sending duplicates it.
    case descriptor(Descriptor)
    case bytes([UInt8])
    /// `of` is the signature of an element.
    case array(of: String, [BusValue])
    /// `key` and `value` are signatures.
    case dictionary(key: String, value: String, [(BusValue, BusValue)])
    case structure([BusValue])
    indirect case variant(BusValue)

    package static func strings(_ strings: [String]) -> BusValue {
        .array(of: "s", strings.map(BusValue.string))
    }

    package static func paths(_ paths: [String]) -> BusValue {
        .array(of: "o", paths.map(BusValue.path))
    }

    package static func properties(_ properties: BusProperties) -> BusValue {
        .dictionary(key: "s", value: "v", properties.map { (.string($0), .variant($1)) })
    }

    package var signature: String {
        switch self {
        case .byte: "y"
        case .bool: "b"
        case .int16: "n"
        case .uint16: "q"
        case .int32: "i"
        case .uint32: "u"
        case .int64: "x"
        case .uint64: "t"
        case .double: "d"
        case .string: "s"
        case .path: "o"
        case .descriptor: "h"
        case .bytes: "ay"
        case .array(let element, _): "a" + element
        case .dictionary(let key, let value, _): "a{" + key + value + "}"
        case .structure(let fields): "(" + fields.map(\.signature).joined() + ")"
        case .variant: "v"
        }
    }
}

/// These see through variants, and are nil for a value of another type.
extension BusValue {
    private var plain: BusValue { if case .variant(let inner) = self { inner.plain } else { self } }

    package var bool: Bool? { if case .bool(let value) = plain { value } else { nil } }
    package var bytes: [UInt8]? { if case .bytes(let value) = plain { value } else { nil } }

    package var descriptor: Descriptor? {
        if case .descriptor(let value) = plain { value } else { nil }
    }

    /// An integer of any width.
    package var integer: Int? {
        switch plain {
        case .byte(let value): Int(value)
        case .int16(let value): Int(value)
        case .uint16(let value): Int(value)
        case .int32(let value): Int(value)
        case .uint32(let value): Int(exactly: value)
        case .int64(let value): Int(exactly: value)
        case .uint64(let value): Int(exactly: value)
        default: nil
        }
    }

    /// A string or a path.
    package var string: String? {
        switch plain {
        case .string(let value), .path(let value): value
        default: nil
        }
    }

    /// The parts of an array or a structure.
    package var elements: [BusValue]? {
        switch plain {
        case .array(_, let values), .structure(let values): values
        default: nil
        }
    }

    package var strings: [String]? { elements?.compactMap(\.string) }

    package var entries: [(BusValue, BusValue)]? {
        if case .dictionary(_, _, let entries) = plain { entries } else { nil }
    }

    /// A dictionary whose keys are strings or paths. Of two like keys, the later wins.
    package var properties: BusProperties? {
        guard let entries else { return nil }
        var properties = BusProperties(minimumCapacity: entries.count)
        for (key, value) in entries {
            guard let name = key.string else { return nil }
            properties[name] = value.plain
        }
        return properties
    }
}
