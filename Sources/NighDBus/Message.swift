import CDBus
import NighCore

/// A message in libdbus's keeping. libdbus aborts the process on a malformed argument, so every
/// name and value is checked on its way in.
struct Message: ~Copyable {
    enum Kind: Int32 {
        case call = 1
        case reply, error, signal
    }

    /// The bus disconnects whoever uses these.
    private static let localPath = "/org/freedesktop/DBus/Local"
    private static let localInterface = "org.freedesktop.DBus.Local"

    let raw: OpaquePointer

    init(owning raw: OpaquePointer) { self.raw = raw }

    deinit { dbus_message_unref(raw) }

    private static func make(_ kind: Kind, to destination: String?) throws(BusError) -> Message {
        guard let raw = dbus_message_new(kind.rawValue) else { throw .noMemory }
        let message = Message(owning: raw)
        dbus_message_set_no_reply(raw, kind == .call ? 0 : 1)
        dbus_message_set_auto_start(raw, 0)
        if let destination {
            try check(destination, is: "bus name", dbus_validate_bus_name)
            try allocate(dbus_message_set_destination(raw, destination))
        }
        return message
    }

    /// A call or a signal.
    static func make(
        _ kind: Kind, to destination: String?, _ path: String, _ interface: String,
        _ member: String, _ arguments: [BusValue]
    ) throws(BusError) -> Message {
        try check(path, is: "path", dbus_validate_path)
        try check(interface, is: "interface", dbus_validate_interface)
        try check(member, is: "member", dbus_validate_member)
        guard !path.hasPrefix(localPath), !interface.hasPrefix(localInterface) else {
            throw .invalid("\(localInterface) is reserved")
        }
        let message = try make(kind, to: destination)
        try allocate(dbus_message_set_path(message.raw, path))
        try allocate(dbus_message_set_interface(message.raw, interface))
        try allocate(dbus_message_set_member(message.raw, member))
        try ValueWriter.append(arguments, to: message.raw)
        return message
    }

    /// The answer to a call.
    static func make(
        answering serial: UInt32, of caller: String, with result: Result<[BusValue], BusError>
    ) throws(BusError) -> Message {
        let kind: Kind = if case .success = result { .reply } else { .error }
        let message = try make(kind, to: caller)
        try allocate(dbus_message_set_reply_serial(message.raw, serial))
        switch result {
        case .success(let values): try ValueWriter.append(values, to: message.raw)
        case .failure(let error):
            try check(error.name, is: "error name", dbus_validate_interface)
            try allocate(dbus_message_set_error_name(message.raw, error.name))
            try ValueWriter.append([.string(error.message)], to: message.raw)
        }
        return message
    }

    var kind: Kind? { Kind(rawValue: dbus_message_get_type(raw)) }
    var serial: UInt32 { dbus_message_get_serial(raw) }
    var replySerial: UInt32 { dbus_message_get_reply_serial(raw) }
    var expectsReply: Bool { dbus_message_get_no_reply(raw) == 0 }
    var sender: String { Self.text(dbus_message_get_sender(raw)) }
    var path: String { Self.text(dbus_message_get_path(raw)) }
    var interface: String { Self.text(dbus_message_get_interface(raw)) }
    var member: String { Self.text(dbus_message_get_member(raw)) }
    var errorName: String { Self.text(dbus_message_get_error_name(raw)) }
    var signature: String { Self.text(dbus_message_get_signature(raw)) }

    func arguments() throws(BusError) -> [BusValue] { try ValueReader.arguments(of: raw) }

    private static func text(_ text: UnsafePointer<CChar>?) -> String {
        text.map(String.init(cString:)) ?? ""
    }
}

/// C would see only what comes before a NUL.
func check(
    _ text: String, is kind: StaticString,
    _ isValid: (UnsafePointer<CChar>?, UnsafeMutablePointer<DBusError>?) -> dbus_bool_t
) throws(BusError) {
    guard !text.utf8.contains(0), text.withCString({ isValid($0, nil) }) != 0 else {
        throw .invalid("\(String(text.prefix(80)).quoted) is not a valid D-Bus \(kind)")
    }
}

/// Takes the result of a libdbus call that fails only for want of memory or descriptors.
func allocate(_ succeeded: dbus_bool_t) throws(BusError) {
    guard succeeded != 0 else { throw .noMemory }
}

extension BusError {
    static let noMemory = BusError(Name.noMemory, "memory or descriptors ran out")

    static func invalid(_ message: String) -> BusError { BusError(Name.invalidArguments, message) }
}
