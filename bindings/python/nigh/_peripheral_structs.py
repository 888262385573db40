"""Services and advertisements as the C API takes and gives them."""

import operator
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_uint64, create_string_buffer, pointer, sizeof
from typing import Any

from . import _arguments
from . import _peripheral_abi as abi
from ._advertisement import AdvertisementData
from ._gatt import (
    Attribute,
    AttributePermissions,
    BluetoothUUID,
    GATTCharacteristic,
    GATTDescriptor,
    GATTService,
)


def sized(kind: Any, **fields: object) -> Any:
    return kind(size=sizeof(kind), **fields)


def array(kind: Any, items: Sequence[object]) -> Any:
    return (kind * len(items))(*items)


def _value(attribute: GATTCharacteristic | GATTDescriptor) -> dict[str, object]:
    fields: dict[str, object] = {"uuid": attribute.uuid.encode()}
    if attribute.permissions is not None:
        fields["permissions"] = attribute.permissions or abi.PERMISSION_NONE
    if attribute.value is not None:
        fields |= {
            "value": create_string_buffer(attribute.value),
            "value_len": len(attribute.value),
        }
    return fields


def service_structs(service: GATTService, ids: dict[Attribute, int]) -> dict[Attribute, Any]:
    """The struct of the service and of each attribute in it. `ids` has those already added."""
    structs: dict[Attribute, Any] = {}

    def pointers(kind: Any, attributes: Sequence[Attribute]) -> Any:
        return array(POINTER(kind), [pointer(structs[each]) for each in attributes])

    # An object that is in the tree twice keeps one struct, and the library names the place.
    for characteristic in dict.fromkeys(service.characteristics):
        for descriptor in characteristic.descriptors:
            structs.setdefault(descriptor, sized(abi.nigh_gatt_descriptor, **_value(descriptor)))
        structs[characteristic] = sized(
            abi.nigh_gatt_characteristic,
            **_value(characteristic),
            properties=characteristic.properties,
            descriptors=pointers(abi.nigh_gatt_descriptor, characteristic.descriptors),
            descriptor_count=len(characteristic.descriptors),
        )
    structs[service] = sized(
        abi.nigh_gatt_service,
        secondary=not service.primary,
        id=ids.get(service, 0),
        uuid=service.uuid.encode(),
        characteristics=pointers(abi.nigh_gatt_characteristic, service.characteristics),
        characteristic_count=len(service.characteristics),
        included_services=array(c_uint64, [ids.get(each, 0) for each in service.included]),
        included_service_count=len(service.included),
    )
    return structs


def copy_service(struct: Any, known: dict[int, Any]) -> dict[Attribute, int]:
    """Makes the objects of a restored service, which comes last, and gives their ids."""
    ids: dict[Attribute, int] = {}

    def value(struct: Any) -> dict[str, Any]:
        return {
            "uuid": struct.uuid.decode(),
            "value": struct.value[: struct.value_len] if struct.value else None,
            "permissions": AttributePermissions(struct.permissions & ~abi.PERMISSION_NONE),
        }

    def named(attribute: Any, struct: Any) -> Any:
        ids[attribute] = struct.id
        return attribute

    def characteristic(struct: Any) -> Any:
        inner = follow(struct.descriptors, struct.descriptor_count)
        descriptors = [named(GATTDescriptor(**value(each)), each) for each in inner]
        made = GATTCharacteristic(
            properties=struct.properties, descriptors=descriptors, **value(struct)
        )
        return named(made, struct)

    service = GATTService(
        struct.uuid.decode(),
        map(characteristic, follow(struct.characteristics, struct.characteristic_count)),
        primary=not struct.secondary,
        included=[known[id] for id in struct.included_services[: struct.included_service_count]],
    )
    named(service, struct)
    return ids


def follow(pointers: Any, count: int) -> list[Any]:
    return [each[0] for each in pointers[:count]]


def advertisement_struct(given: AdvertisementData) -> Any:
    def entries(kind: Any, items: list[tuple[Any, bytes]]) -> Any:
        return array(
            kind, [kind(key, create_string_buffer(data), len(data)) for key, data in items]
        )

    # The library knows the ranges. Here a value need only stay wrong in 32 bits.
    power = max(-1000, min(operator.index(given.transmit_power or 0), 1000))
    interval = given.interval
    service_data = [(uuid.encode(), data) for uuid, data in given.service_data.items()]
    return sized(
        abi.nigh_advertisement_data,
        not_connectable=not given.connectable,
        allows_extended=given.allows_extended,
        has_transmit_power=given.transmit_power is not None,
        transmit_power=power,
        interval_ms=0 if interval is None else _arguments.milliseconds(interval, "interval"),
        local_name=_arguments.optional_string(given.local_name, "local_name"),
        service_uuids=array(c_char_p, [uuid.encode() for uuid in given.service_uuids]),
        service_uuid_count=len(given.service_uuids),
        service_data=entries(abi.nigh_service_data, service_data),
        service_data_count=len(service_data),
        manufacturer_data=entries(abi.nigh_manufacturer_data, [*given.manufacturer_data.items()]),
        manufacturer_data_count=len(given.manufacturer_data),
    )


def copy_advertisement(borrowed: Any) -> AdvertisementData | None:
    if not borrowed:
        return None
    struct = borrowed[0]
    return AdvertisementData(
        None if struct.local_name is None else struct.local_name.decode(),
        map(bytes.decode, struct.service_uuids[: struct.service_uuid_count]),
        {
            BluetoothUUID(each.uuid.decode()): each.data[: each.len]
            for each in struct.service_data[: struct.service_data_count]
        },
        {
            each.company_id: each.data[: each.len]
            for each in struct.manufacturer_data[: struct.manufacturer_data_count]
        },
        struct.interval_ms / 1000 or None,
        struct.transmit_power if struct.has_transmit_power else None,
        not struct.not_connectable,
        bool(struct.allows_extended),
    )
