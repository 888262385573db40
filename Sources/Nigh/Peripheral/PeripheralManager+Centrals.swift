import NighCore
import NighGATT
import NighPeripheral

extension PeripheralManager {
    /// Answers a read or a write, within 4.5 s and from any thread.
    ///
    /// - Parameters:
    ///   - request: The request's id.
    ///   - result: Success, or the error for the central.
    ///   - value: For a read, the value from the request's offset on.
    /// - Throws: `unknownID` if the request is over, and `unsupported` if BlueZ cannot send `result`.
    public func respond(
        to request: RequestID, withResult result: ATTError = .success, value: [UInt8] = []
    ) throws(NighError) {
        try withPeripheral { peripheral throws(NighError) in
            try peripheral.server.respond(to: request, withResult: result, value: value)
        }
    }

    /// Answers a read with the part of `value` that it asks for, or with `invalidOffset`.
    public func respond(to request: RequestID, withWholeValue value: [UInt8]) throws(NighError) {
        try withPeripheral { peripheral throws(NighError) in
            try peripheral.server.respond(to: request, withWholeValue: value)
        }
    }

    /// Queues a notification or an indication, whichever each subscriber asked for.
    ///
    /// - Parameters:
    ///   - value: It is cut to each central's maximum, and the result says so.
    ///   - characteristic: One of a service that was added.
    ///   - centrals: All subscribers, or chosen ones. One that is not subscribed is passed over.
    /// - Returns: How many centrals it was queued for, which may be none.
    /// - Throws: `full` if a queue has no room; the delegate hears when it has. `unsupported` if
    ///   the update would reach a central that was not chosen. Either way, nobody gets it.
    @discardableResult
    public func updateValue(
        _ value: [UInt8], for characteristic: GATTCharacteristic,
        onSubscribedCentrals centrals: Recipients<CentralID> = .everyone
    ) throws(NighError) -> UpdateResult {
        try withPeripheral { peripheral throws(NighError) in
            try peripheral.server.updateValue(
                value, for: characteristic, onSubscribedCentrals: centrals.chosen)
        }
    }

    public func subscribedCentrals(of characteristic: GATTCharacteristic) -> [Central] {
        (try? withPeripheral { $0.server.subscribedCentrals(of: characteristic) }) ?? []
    }

    /// Asks a central for other connection parameters. It may refuse. This takes CAP_NET_RAW.
    /// A later call for the same central takes this one's place, and only its refusal is reported.
    public func setDesiredConnectionLatency(_ latency: ConnectionLatency, for central: CentralID)
        throws(NighError)
    {
        try withPeripheral { peripheral throws(NighError) in
            try peripheral.setLatency(latency, for: central)
        }
    }
}
