"""A Bluetooth LE GATT server, for threads and for asyncio."""

import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from . import _arguments
from ._advertisement import AdvertisementData
from ._arguments import Data, PathName
from ._backlog import Backlog
from ._dispatch import Dispatcher
from ._errors import NighError, NotConnectedError, QueueFullError, UnknownIDError
from ._gatt import GATTCharacteristic, GATTService
from ._model import EVERYONE, Everyone
from ._peripheral_backlog import peripheral_entry
from ._peripheral_events import ATTRequest, PeripheralStatus
from ._peripheral_model import (
    ATTError,
    Central,
    ConnectionLatency,
    PeripheralAuthorization,
    PeripheralState,
    UpdateResult,
)
from ._peripheral_native import Peripheral
from ._peripheral_structs import advertisement_struct
from ._source import EventSource

if TYPE_CHECKING:
    from typing_extensions import Self

Centrals = Central | Iterable[Central] | Everyone

# A turn of asyncio's loop costs more than an update, so a run of them gives way only this often.
_UPDATES_PER_TURN = 32


class BasePeripheralManager(EventSource):
    """A GATT server and its advertisement, in the shape of Apple's CBPeripheralManager."""

    _native: Peripheral

    def __init__(
        self,
        adapter: str | None = None,
        *,
        show_power_alert: bool = False,
        restore_identifier: str | None = None,
        state_directory: PathName | None = None,
    ) -> None:
        """A machine without Bluetooth is no error: the first `PeripheralStatus` says so.

        Args:
            adapter: As "hci1" or by its address. By default, nigh chooses.
            show_power_alert: Whether a `PowerAlert` comes when Bluetooth is off or blocked.
            restore_identifier: Saves the services and the advertisement under this name. The
                next run gets them back, in a `Restored` event.
            state_directory: Where they are saved. It is made if it is missing.
        """
        identifier = _arguments.optional_string(restore_identifier, "a restore identifier")
        settings = [
            *_arguments.bluetooth_settings(adapter, state_directory),
            ("set_show_power_alert", bool(show_power_alert)),
            ("set_restore_identifier", identifier),
        ]
        self._updates = itertools.count(1)
        self._dispatcher = dispatcher = Dispatcher(self, Backlog(peripheral_entry))
        with dispatcher.starting() as context:
            self._native = Peripheral(context, settings, dispatcher.lock, dispatcher.deliver)
        dispatcher.wait(lambda: self._native.knows_every_service() or None)

    @property
    def status(self) -> PeripheralStatus:
        """The status now, which may be ahead of the events."""
        with self._calling():
            return self._native.status()

    @property
    def state(self) -> PeripheralState:
        """Short for ``status.state``."""
        return self.status.state

    @property
    def authorization(self) -> PeripheralAuthorization:
        """Short for ``status.authorization``."""
        return self.status.authorization

    @property
    def is_advertising(self) -> bool:
        """Whether BlueZ holds its advertisement now."""
        with self._calling():
            return self._native.is_advertising()

    @property
    def services(self) -> list[GATTService]:
        """Those that were added or restored, in that order."""
        with self._calling():
            return self._native.services()

    def add_service(self, service: GATTService) -> None:
        """Publishes a service, while powered on. `ServiceAdded` follows.

        Adding the same object again is harmless, so a program may add on every POWERED_ON.
        """
        with self._calling():
            self._native.add_service(_arguments.instance(service, GATTService, "the service"))

    def remove_service(self, service: GATTService) -> None:
        """Withdraws a service that no other includes."""
        id = self._native.ids.get(_arguments.instance(service, GATTService, "the service"), 0)
        with self._calling():
            self._native.call("remove_service", id)
            self._native.services()

    def remove_all_services(self) -> None:
        """Withdraws all of this manager's services, and nobody else's."""
        with self._calling():
            self._native.call("remove_all_services")
            self._native.services()

    def start_advertising(self, advertisement: AdvertisementData) -> None:
        """Starts or replaces the advertisement, while powered on. `AdvertisingStarted` follows."""
        given = _arguments.instance(advertisement, AdvertisementData, "the advertisement")
        self._call("start_advertising", advertisement_struct(given))

    def stop_advertising(self) -> None:
        """Stops advertising, if it was. Connected centrals stay."""
        self._call("stop_advertising")

    def respond(
        self, request: ATTRequest | int, result: int = ATTError.SUCCESS, value: Data = b""
    ) -> bool:
        """Answers a read or a write. For a read, `value` runs from the request's offset on.

        Returns False if the request was answered or has expired, or its central has left.
        """
        if not isinstance(result, int):
            raise TypeError("the result must be an ATTError: see respond_with_whole_value")
        code, data = _arguments.unsigned(result, 8, "an ATT error"), _arguments.data(value)
        return self._try(UnknownIDError, "respond", _request_id(request), code, data, len(data))

    def respond_with_whole_value(self, request: ATTRequest | int, value: Data) -> bool:
        """Answers a read, and applies its offset. Otherwise as `respond`."""
        id, data = _request_id(request), _arguments.data(value)
        return self._try(UnknownIDError, "respond_with_whole_value", id, data, len(data))

    def subscribed_centrals(self, characteristic: GATTCharacteristic) -> list[Central]:
        """Those that are subscribed now."""
        with self._calling():
            return self._native.subscribed_centrals(self._id(characteristic))

    def set_desired_connection_latency(self, central: Central, latency: ConnectionLatency) -> bool:
        """Asks a central for another connection interval, which takes CAP_NET_RAW.

        Returns False if the central has left.
        """
        arguments = _central_id(central), _arguments.unsigned(latency, 32, "a latency")
        return self._try(NotConnectedError, "set_desired_connection_latency", *arguments)

    def publish_l2cap_channel(self, encrypted: bool = False) -> int:
        """Takes L2CAP channels on a free PSM, and returns that. Each is a `ChannelOpened`."""
        with self._calling():
            return self._native.publish_l2cap_channel(bool(encrypted))

    def unpublish_l2cap_channel(self, psm: int) -> None:
        """Takes no more channels on this PSM. Those that are open stay open."""
        self._call("unpublish_l2cap_channel", _arguments.unsigned(psm, 16, "a PSM"))

    def _id(self, characteristic: GATTCharacteristic) -> int:
        _arguments.instance(characteristic, GATTCharacteristic, "the characteristic")
        return self._native.ids.get(characteristic, 0)

    def _update_attempt(
        self, characteristic: GATTCharacteristic, value: Data, centrals: Centrals
    ) -> Callable[[], UpdateResult | None]:
        """An update that can be tried until there is room for it."""
        id, data = self._id(characteristic), _arguments.data(value)
        group = _arguments.chosen(centrals, Central)
        chosen = None if group is None else list(map(_central_id, group))

        def attempt() -> UpdateResult | None:
            try:
                return self._native.update_value(id, data, chosen)
            except NighError:
                self._dispatcher.check_open()
                raise

        return attempt


class PeripheralManager(BasePeripheralManager):
    """A GATT server and its advertisement. Any thread may use it, and Ctrl-C ends any wait."""

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Withdraws all it published, drops queued updates and wakes every waiting call."""
        self._dispatcher.stop()
        self._dispatcher.wait(self._dispatcher.finished)

    def update_value(
        self,
        characteristic: GATTCharacteristic,
        value: Data,
        centrals: Centrals = EVERYONE,
        *,
        timeout: float | None = None,
    ) -> UpdateResult:
        """Notifies or indicates a value, to the subscribers among `centrals`, by default all.

        It waits up to `timeout` seconds for room in the queue, and returns once the update is
        queued. The result tells who gets it, and whether it was cut.
        """
        attempt = self._update_attempt(characteristic, value, centrals)
        return self._dispatcher.wait(attempt, timeout, _no_room)


class AsyncPeripheralManager(BasePeripheralManager):
    """`PeripheralManager` for asyncio. `update_value` and `close` are awaited."""

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """As `PeripheralManager.close`."""
        self._dispatcher.stop()
        await self._dispatcher.wait_async(self._dispatcher.finished)

    async def update_value(
        self,
        characteristic: GATTCharacteristic,
        value: Data,
        centrals: Centrals = EVERYONE,
        *,
        timeout: float | None = None,
    ) -> UpdateResult:
        """As `PeripheralManager.update_value`."""
        attempt = self._update_attempt(characteristic, value, centrals)
        gives_way = next(self._updates) % _UPDATES_PER_TURN == 0
        return await self._dispatcher.wait_async(attempt, timeout, _no_room, gives_way)


def _no_room() -> Exception:
    return QueueFullError(
        "the queue of updates is full: wait for ReadyToUpdate, or allow more time"
    )


def _request_id(request: ATTRequest | int) -> int:
    number = request.request if isinstance(request, ATTRequest) else request
    return _arguments.unsigned(number, 64, "a request's id")


def _central_id(central: Central) -> int:
    return _arguments.unsigned(_arguments.instance(central, Central, "a central").id, 64, "its id")
