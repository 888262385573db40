"""What a peripheral reports, as frozen dataclasses for ``match``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._advertisement import Adjustment, AdvertisementData
from ._errors import NighError, error_for
from ._events import Event
from ._gatt import GATTCharacteristic, GATTDescriptor, GATTService
from ._model import Status
from ._peripheral_model import Central, PeripheralAuthorization, PeripheralState

if TYPE_CHECKING:
    from socket import socket


@dataclass(frozen=True)
class PeripheralStatus(Event):
    """The state of the adapter. It is an event at first, and after each change."""

    state: PeripheralState
    authorization: PeripheralAuthorization
    reason: str
    """Unless powered on, why and what to do, for a person."""
    adapter: str | None
    """Such as "hci0"."""
    address: str | None
    can_update_chosen_centrals: bool
    """Whether an update can reach one subscriber of several, which takes BlueZ 5.76."""


@dataclass(frozen=True)
class PowerAlert(Event):
    """Bluetooth is off or blocked. The message tells a person how to turn it on."""

    message: str


@dataclass(frozen=True)
class Restored(Event):
    """What the last run published. It comes first, and nigh publishes it again by itself."""

    services: tuple[GATTService, ...]
    advertisement: AdvertisementData | None


@dataclass(frozen=True)
class PeripheralResult(Event):
    """Any of a peripheral's events that can be a failure."""

    status: Status
    message: str
    """The cause of a failure. Otherwise empty."""

    @property
    def ok(self) -> bool:
        """Whether it succeeded."""
        return self.status is Status.OK

    @property
    def error(self) -> NighError | None:
        """The failure as an exception, ready to raise."""
        return None if self.ok else error_for(self.status, self.message)


@dataclass(frozen=True)
class ServiceAdded(PeripheralResult):
    """The result of `add_service`. It comes again when nigh republishes after an outage."""

    service: GATTService


@dataclass(frozen=True)
class AdvertisingStarted(PeripheralResult):
    """The result of `start_advertising`. It comes again when nigh resumes after an outage."""

    advertisement: AdvertisementData | None
    """What is on the air."""
    extended: bool
    adjustments: tuple[Adjustment, ...]
    """Empty if everything fitted."""


@dataclass(frozen=True)
class PeripheralError(PeripheralResult):
    """A failure that follows no call. What still works carries on."""


@dataclass(frozen=True)
class CentralEvent(Event):
    """Any event that concerns a central."""

    central: Central


@dataclass(frozen=True)
class ATTRequest(CentralEvent):
    """A read or a write. Unless it gets a response within 4.5 s, it fails."""

    request: int
    characteristic: GATTCharacteristic
    descriptor: GATTDescriptor | None
    """Set if it is for this descriptor, and not for the characteristic's value."""
    offset: int
    value: bytes
    """What is written. Empty for a read."""
    needs_response: bool
    """False for a write that the central will hear nothing of."""


@dataclass(frozen=True)
class ReadRequest(ATTRequest):
    """A central reads a value that is not fixed."""


@dataclass(frozen=True)
class WriteRequest(ATTRequest):
    """A central writes. A long write arrives joined, and a batch as its writes in turn."""


@dataclass(frozen=True)
class Subscribed(CentralEvent):
    """A central wants updates."""

    characteristic: GATTCharacteristic


@dataclass(frozen=True)
class Unsubscribed(CentralEvent):
    """A central stopped wanting updates or left, or the service is gone."""

    characteristic: GATTCharacteristic


@dataclass(frozen=True)
class ReadyToUpdate(Event):
    """A queue of updates that was full has room again."""


@dataclass(frozen=True)
class ChannelOpened(CentralEvent):
    """A central opened an L2CAP channel."""

    psm: int
    send_mtu: int
    """Send no more than this at once."""
    receive_mtu: int
    """Receive with a buffer at least this long."""
    socket: "socket"
    """A blocking SOCK_SEQPACKET socket, yours to close."""
