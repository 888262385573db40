"""Nearby, device-to-device communication, in Google's Nearby Connections protocol.

Start with `ConnectionManager` for pairs, `Session` for a group, or `PeripheralManager` for a
Bluetooth LE GATT server. Each has a twin for asyncio, whose name begins with `Async`.
"""

import importlib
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
    SendMode,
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
    from ._session import AsyncSession, Session
    from ._session_events import (
        Admission,
        CannotAdvertise,
        CannotBrowse,
        Invitation,
        InvitationEnded,
        NearbyPeerFound,
        PeerStateChanged,
        SessionLeft,
        SessionPeerEvent,
    )
    from ._session_model import (
        LIMIT_DATAGRAM,
        LIMIT_DISCOVERY_INFO,
        LIMIT_DISPLAY_NAME,
        LIMIT_INVITATION_CONTEXT,
        LIMIT_SESSION_MESSAGE,
        LIMIT_SESSION_PEERS,
        LIMIT_STREAM_NAME,
        PeerState,
        SessionPeer,
    )
else:
    # These layers load when first named, to keep the import quick.
    _LATER = (
        ("_session", "_session_events", "_session_model"),
        ("_advertisement", "_gatt", "_peripheral", "_peripheral_events", "_peripheral_model"),
    )

    def __getattr__(name):
        for layer in _LATER if name in __all__ else ():
            for module in layer:
                values = vars(importlib.import_module(f".{module}", __name__))
                globals().update({key: value for key, value in values.items() if key in __all__})
            if name in globals():
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "LIMIT_ADVERTISED_INFO",
    "LIMIT_ATTRIBUTE_VALUE",
    "LIMIT_DATAGRAM",
    "LIMIT_DISCOVERY_INFO",
    "LIMIT_DISPLAY_NAME",
    "LIMIT_INVITATION_CONTEXT",
    "LIMIT_MESSAGE",
    "LIMIT_REQUEST_INFO",
    "LIMIT_SESSION_MESSAGE",
    "LIMIT_SESSION_PEERS",
    "LIMIT_STREAM_NAME",
    "ATTError",
    "ATTRequest",
    "AddressInUseError",
    "Adjustment",
    "Admission",
    "AdvertisementChange",
    "AdvertisementData",
    "AdvertisementField",
    "Advertising",
    "AdvertisingStarted",
    "AsyncConnectionManager",
    "AsyncPeripheralManager",
    "AsyncReader",
    "AsyncSession",
    "AttributePermissions",
    "BluetoothUUID",
    "CanceledError",
    "CannotAdvertise",
    "CannotBrowse",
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
    "Invitation",
    "InvitationEnded",
    "LibraryError",
    "Medium",
    "MediumChanged",
    "MediumError",
    "Message",
    "NearbyPeerFound",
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
    "PeerState",
    "PeerStateChanged",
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
    "SendMode",
    "Sent",
    "ServiceAdded",
    "Session",
    "SessionLeft",
    "SessionPeer",
    "SessionPeerEvent",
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
