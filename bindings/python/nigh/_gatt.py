"""Services, as plain values. The numbers are those of nigh.h."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from . import _arguments, _native
from ._arguments import Data
from ._errors import InvalidArgumentError

T = TypeVar("T")

LIMIT_ATTRIBUTE_VALUE = 512


class HasHex(Protocol):
    """A `uuid.UUID`, without the cost of importing that."""

    @property
    def hex(self) -> str: ...


UUIDLike = int | str | HasHex


class BluetoothUUID(str):
    """A UUID in upper case, and as short as it can be: "180D".

    It is made from a number of 16 or 32 bits, a `uuid.UUID`, or 4, 8 or 32 hex digits in
    either case, with or without dashes or "0x".
    """

    __slots__ = ()

    def __new__(cls, value: UUIDLike) -> "BluetoothUUID":
        if isinstance(value, int):
            value = f"{_arguments.unsigned(value, 32, 'a UUID that is a number'):08X}"
        digits = value if isinstance(value, str) else getattr(value, "hex", None)
        if not isinstance(digits, str):
            raise TypeError(f"a UUID is a str, an int or a uuid.UUID, not {type(value).__name__}")
        return super().__new__(cls, _native.normalize_uuid(digits))


def uuid_of(value: UUIDLike, field: str) -> BluetoothUUID:
    try:
        return BluetoothUUID(value)
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{field}: {error}") from None


class CharacteristicProperties(enum.IntFlag):
    """What a central may do with a characteristic. Combine several with ``|``."""

    BROADCAST = 0x001
    READ = 0x002
    WRITE_WITHOUT_RESPONSE = 0x004
    """With it, no write to the characteristic can be refused."""
    WRITE = 0x008
    NOTIFY = 0x010
    INDICATE = 0x020
    AUTHENTICATED_SIGNED_WRITES = 0x040
    EXTENDED_PROPERTIES = 0x080
    NOTIFY_ENCRYPTION_REQUIRED = 0x100
    INDICATE_ENCRYPTION_REQUIRED = 0x200
    RELIABLE_WRITE = 0x400
    """It may be written as part of a batch."""


class AttributePermissions(enum.IntFlag):
    """Who may read or write a value: anyone, or a paired central."""

    READABLE = 0x1
    WRITEABLE = 0x2
    READ_ENCRYPTION_REQUIRED = 0x4
    WRITE_ENCRYPTION_REQUIRED = 0x8


@dataclass(frozen=True, eq=False, init=False)
class GATTDescriptor:
    """A note on a characteristic, such as its name (0x2901). It equals only itself."""

    uuid: BluetoothUUID
    value: bytes | None
    """A fixed value, which nigh serves by itself. With None, each request is an event."""
    permissions: AttributePermissions | None
    """With None, it is readable."""

    def __init__(
        self,
        uuid: UUIDLike,
        value: Data | None = None,
        permissions: AttributePermissions | None = None,
    ) -> None:
        vars(self).update(
            uuid=uuid_of(uuid, "a descriptor's uuid"),
            value=_fixed(value),
            permissions=_permissions(permissions),
        )


@dataclass(frozen=True, eq=False, init=False)
class GATTCharacteristic:
    """One value of a service. It equals only itself."""

    uuid: BluetoothUUID
    properties: CharacteristicProperties
    value: bytes | None
    """A fixed, read-only value, which nigh serves by itself. With None, requests are events."""
    permissions: AttributePermissions | None
    """With None, anyone may do what the properties offer."""
    descriptors: tuple[GATTDescriptor, ...]

    def __init__(
        self,
        uuid: UUIDLike,
        properties: CharacteristicProperties,
        value: Data | None = None,
        permissions: AttributePermissions | None = None,
        descriptors: Iterable[GATTDescriptor] = (),
    ) -> None:
        vars(self).update(
            uuid=uuid_of(uuid, "a characteristic's uuid"),
            properties=CharacteristicProperties(_arguments.unsigned(properties, 32, "properties")),
            value=_fixed(value),
            permissions=_permissions(permissions),
            descriptors=_all(GATTDescriptor, descriptors, "descriptors"),
        )


@dataclass(frozen=True, eq=False, init=False)
class GATTService:
    """A service and all that is in it. It equals only itself, and is checked when it is added."""

    uuid: BluetoothUUID
    characteristics: tuple[GATTCharacteristic, ...]
    primary: bool
    included: tuple["GATTService", ...]
    """Each must be added before this one."""

    def __init__(
        self,
        uuid: UUIDLike,
        characteristics: Iterable[GATTCharacteristic] = (),
        *,
        primary: bool = True,
        included: Iterable["GATTService"] = (),
    ) -> None:
        vars(self).update(
            uuid=uuid_of(uuid, "a service's uuid"),
            characteristics=_all(GATTCharacteristic, characteristics, "characteristics"),
            primary=bool(primary),
            included=_all(GATTService, included, "included"),
        )

    # Without this, Python would iterate by asking for the UUIDs 0, 1, 2 and so on.
    __iter__ = None

    def __getitem__(self, uuid: UUIDLike) -> GATTCharacteristic:
        """Its first characteristic with this UUID."""
        wanted = BluetoothUUID(uuid)
        for characteristic in self.characteristics:
            if characteristic.uuid == wanted:
                return characteristic
        raise KeyError(f"service {self.uuid} has no characteristic {wanted}")


Attribute = GATTService | GATTCharacteristic | GATTDescriptor


def _fixed(value: Data | None) -> bytes | None:
    return None if value is None else _arguments.data(value, "value")


def _permissions(value: AttributePermissions | None) -> AttributePermissions | None:
    if value is None:
        return None
    return AttributePermissions(_arguments.unsigned(value, 15, "permissions"))


def _all(kind: type[T], items: Iterable[T], field: str) -> tuple[T, ...]:
    return tuple(
        _arguments.instance(item, kind, f"{field}[{index}]") for index, item in enumerate(items)
    )
