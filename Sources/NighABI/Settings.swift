import Nigh

/// What a `nigh_options` holds: the options of every kind of manager.
struct Settings {
    var connections = Options()
    private var sessionAlone = SessionOptions()
    var showPowerAlert = false
    var restoreIdentifier: String?

    var session: SessionOptions {
        get {
            var options = sessionAlone
            options.connection = connections
            return options
        }
        set { sessionAlone = newValue }
    }

    var peripheral: PeripheralOptions {
        var options = PeripheralOptions()
        options.adapter = connections.adapter
        options.stateDirectory = connections.stateDirectory
        options.showPowerAlert = showPowerAlert
        options.restoreIdentifier = restoreIdentifier
        return options
    }

    init() {}

    /// A copy of those behind `handle`, or the defaults for NULL.
    init(_ handle: OpaquePointer?) throws(NighError) {
        guard handle != nil else { return }
        let shared: Locked<Settings> = try Handles.object(handle, "the options handle")
        self = shared.withLock { $0 }
    }

    /// The setters may come in any order, so a state directory that is still missing is no fault.
    func validate() throws(NighError) {
        try connections.validate()
        try session.validate()
        var peripheral = peripheral
        peripheral.stateDirectory = peripheral.stateDirectory ?? "."
        try peripheral.validate()
    }
}
