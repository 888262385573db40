"""The peripheral's part of nigh.h in ctypes."""

import enum
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char,
    c_char_p,
    c_int,
    c_int32,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

from ._structs import struct, union

PERMISSION_NONE = 0x8000


class EventType(enum.IntEnum):
    PERIPHERAL_STATUS = 101
    POWER_ALERT = 102
    RESTORED = 103
    SERVICE_ADDED = 104
    ADVERTISING_STARTED = 105
    READ_REQUEST = 106
    WRITE_REQUEST = 107
    SUBSCRIBED = 108
    UNSUBSCRIBED = 109
    READY_TO_UPDATE = 110
    CHANNEL_OPENED = 111
    PERIPHERAL_ERROR = 112


_status = c_int32
_handle = c_void_p
_id = c_uint64
_data = POINTER(c_char)

nigh_gatt_descriptor = struct(
    "nigh_gatt_descriptor",
    size=c_uint32,
    permissions=c_uint32,
    id=_id,
    uuid=c_char_p,
    value=_data,
    value_len=c_size_t,
)
nigh_gatt_characteristic = struct(
    "nigh_gatt_characteristic",
    size=c_uint32,
    properties=c_uint32,
    permissions=c_uint32,
    id=_id,
    uuid=c_char_p,
    value=_data,
    value_len=c_size_t,
    descriptors=POINTER(POINTER(nigh_gatt_descriptor)),
    descriptor_count=c_size_t,
)
nigh_gatt_service = struct(
    "nigh_gatt_service",
    size=c_uint32,
    secondary=c_uint8,
    id=_id,
    uuid=c_char_p,
    characteristics=POINTER(POINTER(nigh_gatt_characteristic)),
    characteristic_count=c_size_t,
    included_services=POINTER(_id),
    included_service_count=c_size_t,
)
nigh_service_data = struct("nigh_service_data", uuid=c_char_p, data=_data, len=c_size_t)
nigh_manufacturer_data = struct(
    "nigh_manufacturer_data", company_id=c_uint16, data=_data, len=c_size_t
)
nigh_advertisement_data = struct(
    "nigh_advertisement_data",
    size=c_uint32,
    not_connectable=c_uint8,
    allows_extended=c_uint8,
    has_transmit_power=c_uint8,
    transmit_power=c_int32,
    interval_ms=c_uint32,
    local_name=c_char_p,
    service_uuids=POINTER(c_char_p),
    service_uuid_count=c_size_t,
    service_data=POINTER(nigh_service_data),
    service_data_count=c_size_t,
    manufacturer_data=POINTER(nigh_manufacturer_data),
    manufacturer_data_count=c_size_t,
)
nigh_adjustment = struct(
    "nigh_adjustment",
    size=c_uint32,
    field=c_uint32,
    change=c_uint32,
    company_id=c_int32,
    uuid=c_char_p,
    message=c_char_p,
)
nigh_central = struct(
    "nigh_central", size=c_uint32, maximum_update_value_length=c_uint32, id=_id, address=c_char * 24
)
nigh_peripheral_status = struct(
    "nigh_peripheral_status",
    size=c_uint32,
    state=c_uint32,
    authorization=c_uint32,
    can_update_chosen_centrals=c_uint8,
    adapter=c_char * 24,
    address=c_char * 24,
    reason=c_char * 512,
)
nigh_update_result = struct(
    "nigh_update_result",
    size=c_uint32,
    recipients=c_uint32,
    truncated=c_uint32,
    shortest_length=c_uint32,
)

EVENT_BODIES = {
    "restored": struct(
        "nigh_restored_event",
        services=POINTER(POINTER(nigh_gatt_service)),
        service_count=c_size_t,
        advertisement=POINTER(nigh_advertisement_data),
    ),
    "service_added": struct(
        "nigh_service_added_event", service=_id, status=_status, message=c_char_p
    ),
    "advertising_started": struct(
        "nigh_advertising_started_event",
        status=_status,
        extended=c_uint8,
        message=c_char_p,
        advertisement=POINTER(nigh_advertisement_data),
        adjustments=POINTER(POINTER(nigh_adjustment)),
        adjustment_count=c_size_t,
    ),
    "request": struct(
        "nigh_att_request_event",
        id=_id,
        characteristic=_id,
        descriptor=_id,
        offset=c_uint32,
        needs_response=c_uint8,
        value=_data,
        value_len=c_size_t,
    ),
    "subscription": struct("nigh_subscription_event", characteristic=_id),
    "channel": struct(
        "nigh_channel_event", fd=c_int, psm=c_uint16, send_mtu=c_uint32, receive_mtu=c_uint32
    ),
    "error": struct("nigh_error_event", status=_status, message=c_char_p),
}

nigh_peripheral_event = struct(
    "nigh_peripheral_event",
    type=c_uint32,
    size=c_uint32,
    central=POINTER(nigh_central),
    as_=union("nigh_peripheral_event_body", status=POINTER(nigh_peripheral_status), **EVENT_BODIES),
)

nigh_peripheral_event_fn = CFUNCTYPE(None, POINTER(nigh_peripheral_event), c_void_p)

_bytes = (c_char_p, c_size_t)
_ids = (POINTER(_id), c_size_t)
_count = POINTER(c_size_t)

# The arguments that follow the handle.
_METHODS: dict[str, tuple[Any, ...]] = {
    "set_handler": (nigh_peripheral_event_fn, c_void_p, c_void_p),
    "get_status": (POINTER(nigh_peripheral_status),),
    "add_service": (POINTER(nigh_gatt_service),),
    "remove_service": (_id,),
    "remove_all_services": (),
    "services": (*_ids, _count),
    "start_advertising": (POINTER(nigh_advertisement_data),),
    "stop_advertising": (),
    "is_advertising": (POINTER(c_int),),
    "respond": (_id, c_uint32, *_bytes),
    "respond_with_whole_value": (_id, *_bytes),
    "update_value": (_id, *_bytes, *_ids, POINTER(nigh_update_result)),
    "update_value_for_all": (_id, *_bytes, POINTER(nigh_update_result)),
    "subscribed_centrals": (_id, POINTER(nigh_central), c_size_t, c_size_t, _count),
    "set_desired_connection_latency": (_id, c_uint32),
    "publish_l2cap_channel": (c_int, POINTER(c_uint16)),
    "unpublish_l2cap_channel": (c_uint16,),
}

PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "nigh_uuid_normalize": (_status, c_char_p, *_bytes),
    "nigh_peripheral_new": (_status, _handle, _handle, POINTER(_handle)),
    "nigh_peripheral_free": (None, _handle),
    **{f"nigh_peripheral_{name}": (_status, _handle, *rest) for name, rest in _METHODS.items()},
}
