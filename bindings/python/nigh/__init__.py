"""Nearby, device-to-device communication, in Google's Nearby Connections protocol.

Start with `ConnectionManager`, or with `PeripheralManager` for a Bluetooth LE GATT server.
Each has a twin for asyncio, whose name begins with `Async`.
"""

from typing import TYPE_CHECKING

from ._connections import AsyncConnectionManager, ConnectionManager
from ._dispatch import Events
from ._errors import (
    AddressInUseError,
    CanceledError,
    ClosedError,
    ExhaustedError,
    FileError,
    ForkedError,
    InvalidArgumentError,
    InvalidStateError,
    LibraryError,
    NighError,
    NoSpaceError,
    NotConnectedError,
    PeerFailedError,
    PermissionDeniedError,
    ProtocolError,
    QueueFullError,
    StrategyError,
    TimedOutError,
    TooLargeError,
    UnavailableError,
    UnknownIDError,
    UnsupportedError,
)
from ._events import (
    Advertising,
    Connected,
    ConnectionFailed,
    Disconnected,
    Ended,
    Event,
    MediumChanged,
    MediumError,
    Message,
    Offer,
    PeerEvent,
    PeerFound,
    PeerLost,
    PeerUpdated,
    Progress,
    Question,
    Ready,
    Received,
    Request,
    Result,
    Sent,
    Verify,
)
from ._model import (
    LIMIT_ADVERTISED_INFO,
    LIMIT_MESSAGE,
    LIMIT_REQUEST_INFO,
    Cipher,
    Medium,
    PayloadKind,
    Peer,
    Reason,
    Status,
    Strategy,
)
from ._native import service_type, version
from ._reader import AsyncReader
from ._transfer import Transfer

if TYPE_CHECKING:
    from ._advertisement import (
        Adjustment,
        AdvertisementChange,
        AdvertisementData,
        AdvertisementField,
    )
    from ._gatt import (
        LIMIT_ATTRIBUTE_VALUE,
        AttributePermissions,
        BluetoothUUID,
        CharacteristicProperties,
        GATTCharacteristic,
        GATTDescriptor,
        GATTService,
    )
    from ._peripheral import AsyncPeripheralManager, PeripheralManager
    from ._peripheral_events import (
        AdvertisingStarted,
        ATTRequest,
        CentralEvent,
        ChannelOpened,
        PeripheralError,
        PeripheralResult,
        PeripheralStatus,
        PowerAlert,
        ReadRequest,
        ReadyToUpdate,
        Restored,
        ServiceAdded,
        Subscribed,
        Unsubscribed,
        WriteRequest,
    )
    from ._peripheral_model import (
        ATTError,
        Central,
        ConnectionLatency,
        PeripheralAuthorization,
        PeripheralState,
        UpdateResult,
    )
else:
    # The peripheral's classes would make every import take a third longer.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _advertisement, _gatt, _peripheral, _peripheral_events, _peripheral_model

        for module in (_advertisement, _gatt, _peripheral, _peripheral_events, _peripheral_model):
            globals().update({key: value for key, value in vars(module).items() if key in __all__})
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "LIMIT_ADVERTISED_INFO",
    "LIMIT_ATTRIBUTE_VALUE",
    "LIMIT_MESSAGE",
    "LIMIT_REQUEST_INFO",
    "ATTError",
    "ATTRequest",
    "AddressInUseError",
    "Adjustment",
    "AdvertisementChange",
    "AdvertisementData",
    "AdvertisementField",
    "Advertising",
    "AdvertisingStarted",
    "AsyncConnectionManager",
    "AsyncPeripheralManager",
    "AsyncReader",
    "AttributePermissions",
    "BluetoothUUID",
    "CanceledError",
    "Central",
    "CentralEvent",
    "ChannelOpened",
    "CharacteristicProperties",
    "Cipher",
    "ClosedError",
    "Connected",
    "ConnectionFailed",
    "ConnectionLatency",
    "ConnectionManager",
    "Disconnected",
    "Ended",
    "Event",
    "Events",
    "ExhaustedError",
    "FileError",
    "ForkedError",
    "GATTCharacteristic",
    "GATTDescriptor",
    "GATTService",
    "InvalidArgumentError",
    "InvalidStateError",
    "LibraryError",
    "Medium",
    "MediumChanged",
    "MediumError",
    "Message",
    "NighError",
    "NoSpaceError",
    "NotConnectedError",
    "Offer",
    "PayloadKind",
    "Peer",
    "PeerEvent",
    "PeerFailedError",
    "PeerFound",
    "PeerLost",
    "PeerUpdated",
    "PeripheralAuthorization",
    "PeripheralError",
    "PeripheralManager",
    "PeripheralResult",
    "PeripheralState",
    "PeripheralStatus",
    "PermissionDeniedError",
    "PowerAlert",
    "Progress",
    "ProtocolError",
    "Question",
    "QueueFullError",
    "ReadRequest",
    "Ready",
    "ReadyToUpdate",
    "Reason",
    "Received",
    "Request",
    "Restored",
    "Result",
    "Sent",
    "ServiceAdded",
    "Status",
    "Strategy",
    "StrategyError",
    "Subscribed",
    "TimedOutError",
    "TooLargeError",
    "Transfer",
    "UnavailableError",
    "UnknownIDError",
    "Unsubscribed",
    "UnsupportedError",
    "UpdateResult",
    "Verify",
    "WriteRequest",
    "service_type",
    "version",
]
