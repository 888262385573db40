// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CLinux
import CNigh
import Glibc
import Nigh

nonisolated(unsafe) private let version = strdup(
    "\(NIGH_VERSION_MAJOR).\(NIGH_VERSION_MINOR).\(NIGH_VERSION_PATCH)")

@_cdecl("nigh_version") @implementation
public func nigh_version() -> UnsafePointer<CChar>? {
    UnsafePointer(version)
}

@_cdecl("nigh_status_message") @implementation
public func nigh_status_message(_ status: nigh_status) -> UnsafePointer<CChar>? {
    let known = NighError.Code.allCases.first { $0.status == status }
    let summary = known?.entry.summary ?? (status == NIGH_OK ? "success" : "an unknown status")
    return UnsafeRawPointer(summary.utf8Start).assumingMemoryBound(to: CChar.self)
}

@_cdecl("nigh_last_error") @implementation
public func nigh_last_error() -> UnsafePointer<CChar>? {
    UnsafePointer(clinux_error_text())
}

@_cdecl("nigh_service_type") @implementation
public func nigh_service_type(
    _ serviceID: UnsafePointer<CChar>?, _ type: UnsafeMutablePointer<CChar>?, _ capacity: Int
) -> nigh_status {
    status { () throws(NighError) in
        let name = try ConnectionManager.serviceType(for: text(serviceID, "the service ID"))
        try store(name, in: type, capacity: capacity, "the type")
    }
}

@_cdecl("nigh_uuid_normalize") @implementation
public func nigh_uuid_normalize(
    _ given: UnsafePointer<CChar>?, _ normal: UnsafeMutablePointer<CChar>?, _ capacity: Int
) -> nigh_status {
    status { () throws(NighError) in
        try store(uuid(given, "the UUID").description, in: normal, capacity: capacity, "the UUID")
    }
}
