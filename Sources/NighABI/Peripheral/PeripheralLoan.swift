import CNigh
import Nigh
import NighGATT

/// A `nigh_peripheral_event`, with the memory that it points to, for the length of one handler call.
final class PeripheralLoan {
    private var event = nigh_peripheral_event()
    private var blocks: [UnsafeMutableRawPointer] = []

    deinit { for block in blocks { block.deallocate() } }

    static func lend(
        _ source: PeripheralEvent, to body: (UnsafePointer<nigh_peripheral_event>) -> Void
    ) {
        let loan = PeripheralLoan()
        loan.fill(from: source)
        withUnsafePointer(to: loan.event, body)
        withExtendedLifetime((source, loan)) {}
    }

    private func fill(from source: PeripheralEvent) {
        switch source {
        case .status(let status):
            set(NIGH_EVENT_PERIPHERAL_STATUS, keep([nigh_peripheral_status(status)]))
        case .powerAlert(let message):
            set(NIGH_EVENT_POWER_ALERT, describe(NighError(.unavailable, message)))
        case .restored(let state):
            let body = nigh_restored_event(
                services: keep(state.services.map { keep([describe($0)]) }),
                service_count: state.services.count,
                advertisement: state.advertisement.map { keep([describe($0)]) })
            set(NIGH_EVENT_RESTORED, body)
        case .serviceAdded(let service, let error):
            let body = nigh_service_added_event(
                service: service.id.rawValue, status: error?.code.status ?? nigh_status(NIGH_OK),
                message: text(error?.message ?? ""))
            set(NIGH_EVENT_SERVICE_ADDED, body)
        case .advertisingStarted(let result):
            set(NIGH_EVENT_ADVERTISING_STARTED, describe(result))
        case .read(let request):
            set(NIGH_EVENT_READ_REQUEST, describe(request), about: request.central)
        case .write(let request):
            set(NIGH_EVENT_WRITE_REQUEST, describe(request), about: request.central)
        case .subscribed(let central, let characteristic):
            let body = nigh_subscription_event(characteristic: characteristic.id.rawValue)
            set(NIGH_EVENT_SUBSCRIBED, body, about: central)
        case .unsubscribed(let central, let characteristic):
            let body = nigh_subscription_event(characteristic: characteristic.id.rawValue)
            set(NIGH_EVENT_UNSUBSCRIBED, body, about: central)
        case .ready:
            set(NIGH_EVENT_READY_TO_UPDATE, ())
        case .channelOpened(let channel):
            let body = nigh_channel_event(
                fd: channel.fileDescriptor, psm: channel.psm,
                send_mtu: UInt32(clamping: channel.sendMTU),
                receive_mtu: UInt32(clamping: channel.receiveMTU))
            set(NIGH_EVENT_CHANNEL_OPENED, body, about: channel.central)
        case .failed(let error):
            set(NIGH_EVENT_PERIPHERAL_ERROR, describe(error))
        }
    }

    /// Stores the member of the union that goes with `type`.
    private func set<Body: BitwiseCopyable>(
        _ type: Int, _ body: Body, about central: Central? = nil
    ) {
        let offset = MemoryLayout.size(ofValue: event) - MemoryLayout.size(ofValue: event.as)
        event.type = nigh_peripheral_event_type(type)
        event.size = UInt32(offset + MemoryLayout<Body>.size)
        event.central = central.map { keep([nigh_central($0)]) }
        withUnsafeMutableBytes(of: &event.as) { $0.storeBytes(of: body, as: Body.self) }
    }

    private func describe(_ error: NighError) -> nigh_error_event {
        nigh_error_event(status: error.code.status, message: text(error.message))
    }

    private func describe(_ request: ATTRequest) -> nigh_att_request_event {
        nigh_att_request_event(
            id: request.id.rawValue, characteristic: request.characteristic.id.rawValue,
            descriptor: request.descriptor?.id.rawValue ?? 0,
            offset: UInt32(clamping: request.offset),
            needs_response: request.needsResponse ? 1 : 0, value: keep(request.value),
            value_len: request.value.count)
    }

    private func describe(_ result: Result<AdvertisingReport, NighError>)
        -> nigh_advertising_started_event
    {
        var body = nigh_advertising_started_event()
        switch result {
        case .failure(let error):
            body.status = error.code.status
            body.message = text(error.message)
        case .success(let report):
            body.message = text("")
            body.extended = report.isExtended ? 1 : 0
            body.advertisement = keep([describe(report.advertisement)])
            body.adjustments = keep(report.adjustments.map { keep([describe($0)]) })
            body.adjustment_count = report.adjustments.count
        }
        return body
    }

    private func describe(_ adjustment: AdvertisingReport.Adjustment) -> nigh_adjustment {
        nigh_adjustment(
            size: size(of: nigh_adjustment.self), field: adjustment.field.number,
            change: adjustment.change.number,
            company_id: adjustment.companyID.map(Int32.init) ?? -1,
            uuid: adjustment.uuid.map { text($0.description) }, message: text(adjustment.message))
    }

    private func describe(_ given: AdvertisementData) -> nigh_advertisement_data {
        let serviceData = given.serviceData.sorted { $0.key < $1.key }.map {
            nigh_service_data(uuid: text($0.description), data: raw($1), len: $1.count)
        }
        let manufacturerData = given.manufacturerData.sorted { $0.key < $1.key }.map {
            nigh_manufacturer_data(company_id: $0, data: raw($1), len: $1.count)
        }
        let interval = ((given.interval ?? .zero) / Duration.milliseconds(1)).rounded()
        return nigh_advertisement_data(
            size: size(of: nigh_advertisement_data.self),
            not_connectable: given.isConnectable ? 0 : 1,
            allows_extended: given.allowsExtended ? 1 : 0,
            has_transmit_power: given.transmitPower == nil ? 0 : 1,
            transmit_power: Int32(clamping: given.transmitPower ?? 0),
            interval_ms: UInt32(exactly: interval) ?? 0, local_name: given.localName.map(text),
            service_uuids: keep(given.serviceUUIDs.map { text($0.description) }),
            service_uuid_count: given.serviceUUIDs.count, service_data: keep(serviceData),
            service_data_count: serviceData.count, manufacturer_data: keep(manufacturerData),
            manufacturer_data_count: manufacturerData.count)
    }

    private func describe(_ service: GATTService) -> nigh_gatt_service {
        nigh_gatt_service(
            size: size(of: nigh_gatt_service.self), secondary: service.isPrimary ? 0 : 1,
            id: service.id.rawValue, uuid: text(service.uuid.description),
            characteristics: pointers(to: service.characteristics.map(describe)),
            characteristic_count: service.characteristics.count,
            included_services: keep(service.includedServices.map(\.id.rawValue)),
            included_service_count: service.includedServices.count)
    }

    private func describe(_ given: GATTCharacteristic) -> nigh_gatt_characteristic {
        nigh_gatt_characteristic(
            size: size(of: nigh_gatt_characteristic.self), properties: given.properties.rawValue,
            permissions: given.permissions.number, id: given.id.rawValue,
            uuid: text(given.uuid.description), value: given.value.map(raw),
            value_len: given.value?.count ?? 0,
            descriptors: pointers(to: given.descriptors.map(describe)),
            descriptor_count: given.descriptors.count)
    }

    private func describe(_ given: GATTDescriptor) -> nigh_gatt_descriptor {
        nigh_gatt_descriptor(
            size: size(of: nigh_gatt_descriptor.self), permissions: given.permissions.number,
            id: given.id.rawValue, uuid: text(given.uuid.description), value: given.value.map(raw),
            value_len: given.value?.count ?? 0)
    }

    private func text(_ string: String) -> UnsafePointer<CChar> { keep(Array(string.utf8CString)) }

    private func raw(_ bytes: [UInt8]) -> UnsafeRawPointer { UnsafeRawPointer(keep(bytes)) }

    private func pointers<Element: BitwiseCopyable>(to elements: [Element])
        -> UnsafePointer<UnsafeMutablePointer<Element>?>
    {
        let first = UnsafeMutablePointer(mutating: keep(elements))
        return keep(elements.indices.map { first + $0 })
    }

    /// Never NULL, even for no elements, so that a caller may hand it to memcpy.
    private func keep<Element: BitwiseCopyable>(_ elements: [Element]) -> UnsafePointer<Element> {
        let block = UnsafeMutablePointer<Element>.allocate(capacity: max(elements.count, 1))
        block.initialize(from: elements, count: elements.count)
        blocks.append(UnsafeMutableRawPointer(block))
        return UnsafePointer(block)
    }
}

extension nigh_central {
    init(_ central: Central) {
        self.init()
        size = UInt32(MemoryLayout<Self>.size)
        maximum_update_value_length = UInt32(clamping: central.maximumUpdateValueLength)
        id = central.id.rawValue
        withUnsafeMutableBytes(of: &address) { store(central.address, in: $0) }
    }
}

extension nigh_peripheral_status {
    init(_ status: PeripheralStatus) {
        self.init()
        size = UInt32(MemoryLayout<Self>.size)
        state = status.state.number
        authorization = status.authorization.number
        can_update_chosen_centrals = status.canUpdateChosenCentrals ? 1 : 0
        withUnsafeMutableBytes(of: &adapter) { store(status.adapter ?? "", in: $0) }
        withUnsafeMutableBytes(of: &address) { store(status.address ?? "", in: $0) }
        withUnsafeMutableBytes(of: &reason) { store(status.reason, in: $0) }
    }
}
