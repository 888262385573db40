"""What a peripheral advertises, and what nigh had to change to make it fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from . import _arguments
from ._arguments import Data
from ._errors import InvalidArgumentError
from ._gatt import BluetoothUUID, UUIDLike, uuid_of
from ._model import OpenEnum

U = TypeVar("U", bound=UUIDLike)


@dataclass(frozen=True, init=False)
class AdvertisementData:
    """If it does not all fit, the service UUIDs go first, then service and manufacturer data."""

    local_name: str | None
    service_uuids: tuple[BluetoothUUID, ...]
    service_data: Mapping[BluetoothUUID, bytes]
    manufacturer_data: Mapping[int, bytes]
    """By company identifier."""
    interval: float | None
    """From 0.02 to 10.24 seconds. With None, the system chooses."""
    transmit_power: int | None
    """From -127 to 20 dBm."""
    connectable: bool
    allows_extended: bool
    """Whether it may grow past 31 bytes. Bluetooth 4 centrals then cannot see it."""

    def __init__(
        self,
        local_name: str | None = None,
        service_uuids: Iterable[UUIDLike] = (),
        service_data: Mapping[U, Data] | None = None,
        manufacturer_data: Mapping[int, Data] | None = None,
        interval: float | None = None,
        transmit_power: int | None = None,
        connectable: bool = True,
        allows_extended: bool = False,
    ) -> None:
        uuids = [service_uuids] if isinstance(service_uuids, str | int) else service_uuids
        by_service = {
            uuid_of(uuid, "a key of service_data"): _arguments.data(data, "service_data")
            for uuid, data in (service_data or {}).items()
        }
        if len(by_service) < len(service_data or {}):
            raise InvalidArgumentError("service_data has one UUID in two spellings: join the two")
        for company in manufacturer_data or {}:
            _arguments.unsigned(company, 16, "a key of manufacturer_data")
        vars(self).update(
            local_name=local_name,
            service_uuids=tuple(
                uuid_of(uuid, f"service_uuids[{index}]") for index, uuid in enumerate(uuids)
            ),
            service_data=by_service,
            manufacturer_data={
                company: _arguments.data(data, "manufacturer_data")
                for company, data in (manufacturer_data or {}).items()
            },
            interval=interval,
            transmit_power=transmit_power,
            connectable=bool(connectable),
            allows_extended=bool(allows_extended),
        )


class AdvertisementField(OpenEnum):
    """A part of an advertisement."""

    LOCAL_NAME = 1
    SERVICE_UUID = 2
    SERVICE_DATA = 3
    MANUFACTURER_DATA = 4
    INTERVAL = 5
    TRANSMIT_POWER = 6


class AdvertisementChange(OpenEnum):
    """What became of a part that could not go out as it was given."""

    MOVED = 1
    """It fits only because the advertisement is an extended one."""
    SHORTENED = 2
    LEFT_OUT = 3


@dataclass(frozen=True)
class Adjustment:
    """One way in which what is on the air differs from what was asked for."""

    field: AdvertisementField
    change: AdvertisementChange
    uuid: BluetoothUUID | None
    """Which service UUID or service data."""
    company_id: int | None
    """Which manufacturer data."""
    message: str
    """The same with its cause, for a person."""
