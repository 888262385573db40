import NighCore
import NighWire

/// When to send keep-alives and when to give up. Both ends use the dialler's.
package struct KeepAlivePolicy: Sendable, Equatable {
    /// Google's defaults.
    package static let standard = KeepAlivePolicy(interval: .seconds(5), timeout: .seconds(30))
    private static let intervals: ClosedRange<Duration> = .milliseconds(100) ... .seconds(60)
    private static let timeouts: ClosedRange<Duration> = .milliseconds(500) ... .seconds(600)

    package let interval: Duration
    package let timeout: Duration
}

extension KeepAlivePolicy {
    package init(checkingInterval interval: Duration, timeout: Duration) throws(NighError) {
        guard Self.intervals.contains(interval), Self.timeouts.contains(timeout), interval < timeout
        else {
            throw NighError(
                .invalidArgument,
                "the keep-alive interval must be 100 ms to 60 s, and its timeout longer than "
                    + "that and 500 ms to 600 s")
        }
        self.init(interval: interval, timeout: timeout)
    }

    /// A request is not covered by the code, so its values are held within bounds.
    fileprivate init(_ request: ConnectionRequestFrame) {
        guard let interval = request.keepAliveIntervalMillis,
            let timeout = request.keepAliveTimeoutMillis, interval > 0, interval < timeout
        else {
            self = .standard
            return
        }
        self.init(
            interval: Duration.milliseconds(interval).clamped(to: Self.intervals),
            timeout: Duration.milliseconds(timeout).clamped(to: Self.timeouts))
    }
}

/// What the side that dials says about itself.
struct ConnectionRequest {
    let endpoint: EndpointID
    let info: [UInt8]
    let nonce: Int32
    let keepAlive: KeepAlivePolicy
    /// Whether it would move to the LAN.
    let allowsLAN: Bool

    /// It has no medium metadata, which would tell anyone in range this side's network. Google's
    /// engine reads that as a device that is not on Wi-Fi, and offers the LAN all the same.
    func frame(over medium: Medium) -> Frame {
        var body = ConnectionRequestFrame()
        body.endpointID = Bytes(endpoint.bytes)
        // Java refuses a string that is not UTF-8, and every engine an empty one.
        let isText = !info.isEmpty && String(validating: info, as: UTF8.self) != nil
        body.endpointName = Bytes(isText ? info : endpoint.bytes)
        body.nonce = nonce
        // The peer offers nothing else. An empty list would stand for the LAN.
        body.mediums = (allowsLAN && medium != .lan ? [.lan] : []) + medium.onTheWire
        body.endpointInfo = Bytes(info)
        body.keepAliveIntervalMillis = Int32(clamping: keepAlive.interval.wholeMilliseconds)
        body.keepAliveTimeoutMillis = Int32(clamping: keepAlive.timeout.wholeMilliseconds)
        return .request(body)
    }
}

extension ConnectionRequest {
    init(_ frame: Frame?) throws(ProtocolError) {
        guard case .request(let body)? = frame else {
            throw ProtocolError("the peer did not begin with a connection request")
        }
        guard let endpoint = body.endpointID.flatMap(EndpointID.init),
            let info = body.endpointInfo ?? body.endpointName
        else { throw ProtocolError("the peer's request lacks a valid endpoint ID or a name") }
        guard info.count <= Limits.requestInfo else {
            throw ProtocolError("the peer's request has over \(Limits.requestInfo) bytes of info")
        }
        self.init(
            endpoint: endpoint, info: info.array, nonce: body.nonce ?? 0,
            keepAlive: KeepAlivePolicy(body),
            allowsLAN: body.mediums.isEmpty || body.mediums.contains(.lan))
    }
}

extension Medium {
    fileprivate var onTheWire: [WireMedium] {
        switch self {
        case .lan: [.lan]
        case .classic: [.bluetooth]
        case .ble: [.bleL2CAP, .ble]
        case .bleGATT: [.ble]
        }
    }
}
