/// A D-Bus error: a peer's, the bus's, or nigh's own.
package struct BusError: Error, Equatable, CustomStringConvertible {
    /// The standard names.
    package enum Name {
        package static let accessDenied = "org.freedesktop.DBus.Error.AccessDenied"
        package static let disconnected = "org.freedesktop.DBus.Error.Disconnected"
        package static let failed = "org.freedesktop.DBus.Error.Failed"
        package static let invalidArguments = "org.freedesktop.DBus.Error.InvalidArgs"
        package static let limitsExceeded = "org.freedesktop.DBus.Error.LimitsExceeded"
        package static let nameHasNoOwner = "org.freedesktop.DBus.Error.NameHasNoOwner"
        package static let noMemory = "org.freedesktop.DBus.Error.NoMemory"
        /// The bus says this of a callee that left before it answered.
        package static let noReply = "org.freedesktop.DBus.Error.NoReply"
        package static let propertyReadOnly = "org.freedesktop.DBus.Error.PropertyReadOnly"
        package static let serviceUnknown = "org.freedesktop.DBus.Error.ServiceUnknown"
        package static let timedOut = "org.freedesktop.DBus.Error.Timeout"
        package static let unknownInterface = "org.freedesktop.DBus.Error.UnknownInterface"
        package static let unknownMethod = "org.freedesktop.DBus.Error.UnknownMethod"
        package static let unknownObject = "org.freedesktop.DBus.Error.UnknownObject"
        package static let unknownProperty = "org.freedesktop.DBus.Error.UnknownProperty"
    }

    static let disconnected = BusError(Name.disconnected, "the system bus is not connected")

    package let name: String
    package let message: String

    package init(_ name: String, _ message: String = "") {
        self.name = name
        self.message = message
    }

    package var description: String { message.isEmpty ? name : "\(message) (\(name))" }
}
