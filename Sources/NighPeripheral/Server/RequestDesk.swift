import NighBlueZ
import NighCore
import NighDBus
import NighGATT

/// Takes reads and writes from bluetoothd, and keeps them until they are answered or expire.
final class RequestDesk {
    /// What a request is for.
    struct Target {
        let characteristic: GATTCharacteristic
        var descriptor: GATTDescriptor?
        let features: Features

        var permissions: AttributePermissions {
            descriptor?.permissions ?? characteristic.offeredPermissions
        }

        var fixedValue: [UInt8]? {
            if let descriptor { descriptor.value } else { characteristic.value }
        }
    }

    private struct Pending {
        let call: BusRequest
        let target: Target
        let central: CentralID
        let offset: Int
        let isWrite: Bool
        let deadline: Instant
    }

    /// Marks the id of a write that needs no answer, so that nothing has to be kept of it.
    private static let answeredMark: UInt64 = 1 << 62
    /// With that: the central may have asked for an answer, and has had bluetoothd's.
    private static let acknowledgedMark: UInt64 = 1 << 61

    /// Whether the application has too many events waiting to be given more.
    var isBehind: () -> Bool = { false }
    var onWriteAnswered: ((GATTCharacteristic) -> Void)?

    private let scheduler: Scheduler
    private let log: Log
    private let centrals: CentralDirectory
    private let events: EventOutlet
    private var pending: [RequestID: Pending] = [:]
    private var isRefusing = false
    private lazy var alarm = Alarm(on: scheduler) { [weak self] in self?.expire() }

    init(bluez: BlueZ, centrals: CentralDirectory, events: EventOutlet) {
        scheduler = bluez.loop.scheduler
        log = bluez.log
        self.centrals = centrals
        self.events = events
    }

    /// ReadValue and WriteValue.
    func methods(for target: Target) -> [BusMethod] {
        [
            BusMethod("ReadValue", takes: "a{sv}") { [weak self] in
                self?.take($0, for: target, written: nil)
            },
            BusMethod("WriteValue", takes: "aya{sv}") { [weak self] in
                self?.take($0, for: target, written: $0.arguments.first?.bytes ?? [])
            },
        ]
    }

    /// `isWhole`: whether `value` starts at offset 0, not at the request's.
    func respond(to id: RequestID, result: ATTError, value: [UInt8], isWhole: Bool)
        throws(NighError)
    {
        guard id.rawValue >> 62 != 1 else {
            guard result != .success, id.rawValue & Self.acknowledgedMark != 0 else { return }
            throw NighError(
                .unsupported,
                "bluetoothd has already acknowledged the write, as it does for a characteristic "
                    + "with writeWithoutResponse; leave that property out to refuse writes")
        }
        guard let request = pending[id] else {
            throw NighError(
                .unknownID,
                "the request was answered, its central left, or it expired; answer within "
                    + GATTLimits.requestTime.spoken)
        }
        guard value.count <= GATTLimits.valueLength else {
            throw NighError(
                .tooLarge,
                "the value has \(value.count) bytes, and the limit is \(GATTLimits.valueLength)")
        }
        pending[id] = nil
        if request.isWrite { onWriteAnswered?(request.target.characteristic) }
        guard result != .success else {
            if request.isWrite { return request.call.reply() }
            return answer(request.call, with: value, from: isWhole ? request.offset : 0)
        }
        let error = result.busError(forWrite: request.isWrite, features: request.target.features)
        request.call.fail(error ?? .unlikely(result.description))
        guard error == nil else { return }
        throw NighError(
            .unsupported,
            "BlueZ cannot answer this request with ATT error \(result), so the central got 0x0E; "
                + "use one from 0x80 to 0x9F")
    }

    func abandon(from central: CentralID) { abandon { $0.central == central } }

    func abandon(for service: GATTService) {
        let characteristics = Set(service.characteristics)
        abandon { characteristics.contains($0.target.characteristic) }
    }

    private func take(_ call: BusRequest, for target: Target, written: [UInt8]?) {
        let options = call.arguments.last?.properties ?? [:]
        guard let central = centrals.central(in: options),
            let offset = (options["offset"] ?? .uint16(0)).integer, (0...0xffff).contains(offset)
        else { return call.fail(BusError(bluez: "InvalidArguments", "no device, or a bad offset")) }
        if let refusal = refusal(of: target, offset: offset, written: written) {
            return call.fail(BusError(bluez: refusal, "nigh refused it"))
        }
        if written == nil, let value = target.fixedValue {
            return answer(call, with: value, from: offset)
        }
        guard hasRoom() else { return call.fail(.unlikely("too many requests wait")) }

        let properties = target.descriptor == nil ? target.characteristic.properties : []
        let needsResponse = written == nil || !properties.contains(.writeWithoutResponse)
        var id = RequestID(rawValue: freshNumber())
        if needsResponse {
            let deadline = scheduler.now + GATTLimits.requestTime
            pending[id] = Pending(
                call: call, target: target, central: central.id, offset: offset,
                isWrite: written != nil, deadline: deadline)
            if alarm.deadline == nil { alarm.set(deadline) }
        } else {
            call.reply()
            let acknowledged = properties.contains(.write) ? Self.acknowledgedMark : 0
            id = RequestID(rawValue: id.rawValue | Self.answeredMark | acknowledged)
        }
        let request = ATTRequest(
            id: id, central: central, characteristic: target.characteristic,
            descriptor: target.descriptor, offset: offset, value: written ?? [],
            needsResponse: needsResponse)
        events.post(written == nil ? .read(request) : .write(request))
    }

    /// The name of the BlueZ error for a request that the application need not see.
    private func refusal(of target: Target, offset: Int, written: [UInt8]?) -> String? {
        let permissions = target.permissions
        guard written == nil ? permissions.allowsReading : permissions.allowsWriting else {
            return "NotPermitted"
        }
        guard offset <= GATTLimits.valueLength else { return "InvalidOffset" }
        return offset + (written?.count ?? 0) > GATTLimits.valueLength ? "InvalidValueLength" : nil
    }

    /// Reports only the first of a run of refusals.
    private func hasRoom() -> Bool {
        let wasRefusing = isRefusing
        isRefusing = pending.count >= GATTLimits.unansweredRequests || isBehind()
        if isRefusing, !wasRefusing {
            let message =
                "requests are being refused, and writes without response dropped, because too many "
                + "wait; handle events faster, and answer each request"
            events.post(.failed(NighError(.full, message)))
        }
        return !isRefusing
    }

    private func answer(_ call: BusRequest, with value: [UInt8], from offset: Int) {
        guard offset <= value.count else {
            return call.fail(BusError(bluez: "InvalidOffset", "the value is shorter"))
        }
        call.reply([.bytes(offset == 0 ? value : Array(value[offset...]))])
    }

    private func expire() {
        let now = scheduler.now
        for request in pending.values where request.deadline <= now {
            log(
                .warning,
                "a request for \(request.target.characteristic.uuid) was not answered within "
                    + "\(GATTLimits.requestTime.spoken), so the central got ATT error 0x0E")
        }
        abandon { $0.deadline <= now }
    }

    private func abandon(where isOver: (Pending) -> Bool) {
        for (id, request) in pending where isOver(request) {
            pending[id] = nil
            request.call.fail(.unlikely("the application did not answer"))
        }
        alarm.set(pending.values.lazy.map(\.deadline).min())
    }
}
