"""The values that a peripheral's calls and events share. The numbers are those of nigh.h."""

import enum
from dataclasses import dataclass, field

from ._model import OpenEnum


class PeripheralState(OpenEnum):
    """Whether Bluetooth LE can be used."""

    UNKNOWN = 0
    """BlueZ has not answered yet."""
    RESETTING = 1
    """bluetoothd or the adapter has just gone, and may return."""
    UNSUPPORTED = 2
    """There is no system bus, bluetoothd or fit adapter."""
    UNAUTHORIZED = 3
    POWERED_OFF = 4
    POWERED_ON = 5


class PeripheralAuthorization(OpenEnum):
    """Whether this process may use Bluetooth. Linux has no prompt: policy decides."""

    NOT_DETERMINED = 0
    RESTRICTED = 1
    """A switch or the firmware blocks the radio."""
    DENIED = 2
    AUTHORIZED = 3


class ATTError(OpenEnum):
    """The result of a request. The meaning of 0x80 to 0x9F is the application's.

    BlueZ can send those, 0x02, 0x03, 0x06 to 0x08, 0x0D, 0x0E, 0xFE and, from 5.76, 0xFD.
    """

    SUCCESS = 0x00
    INVALID_HANDLE = 0x01
    READ_NOT_PERMITTED = 0x02
    WRITE_NOT_PERMITTED = 0x03
    INVALID_PDU = 0x04
    INSUFFICIENT_AUTHENTICATION = 0x05
    REQUEST_NOT_SUPPORTED = 0x06
    INVALID_OFFSET = 0x07
    INSUFFICIENT_AUTHORIZATION = 0x08
    PREPARE_QUEUE_FULL = 0x09
    ATTRIBUTE_NOT_FOUND = 0x0A
    ATTRIBUTE_NOT_LONG = 0x0B
    INSUFFICIENT_ENCRYPTION_KEY_SIZE = 0x0C
    INVALID_ATTRIBUTE_VALUE_LENGTH = 0x0D
    UNLIKELY_ERROR = 0x0E
    INSUFFICIENT_ENCRYPTION = 0x0F
    UNSUPPORTED_GROUP_TYPE = 0x10
    INSUFFICIENT_RESOURCES = 0x11
    IMPROPERLY_CONFIGURED = 0xFD
    PROCEDURE_ALREADY_IN_PROGRESS = 0xFE


class ConnectionLatency(enum.IntEnum):
    """How soon a central should be able to exchange data. Lower costs it more power."""

    LOW = 1
    MEDIUM = 2
    HIGH = 3


@dataclass(frozen=True)
class Central:
    """A connected device. Two are equal if their ids are, and each connection has a new id."""

    id: int
    address: str = field(default="", compare=False)
    maximum_update_value_length: int = field(default=0, compare=False)
    """How many bytes of an update reach it."""


@dataclass(frozen=True)
class UpdateResult:
    """Whom an update was queued for."""

    recipients: int
    truncated: int
    """How many of them get it cut to their maximum length."""
    shortest_length: int
    """How many of its bytes all of them get."""
