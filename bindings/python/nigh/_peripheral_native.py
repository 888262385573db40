"""A nigh_peripheral, with Python values going in and coming out."""

import functools
import os
from collections import deque
from collections.abc import Callable, Sequence
from ctypes import byref, c_int, c_uint16, c_uint64, sizeof
from typing import Any

from . import _peripheral_abi as abi
from . import _peripheral_events as events
from . import _peripheral_structs as structs
from ._abi import library
from ._advertisement import Adjustment, AdvertisementChange, AdvertisementField
from ._errors import InvalidArgumentError
from ._events import Event
from ._gatt import Attribute, BluetoothUUID, GATTService
from ._lock import Lock
from ._model import Status
from ._native import Child, Context, failure
from ._peripheral_abi import EventType
from ._peripheral_model import Central, PeripheralAuthorization, PeripheralState, UpdateResult

# Events that wait in the library can still mention a service that was removed.
_REMOVED_SERVICES_KEPT = 256
_AF_BLUETOOTH = 31  # Some builds of Python lack the name.
_UPDATE_RESULT_SIZE = sizeof(abi.nigh_update_result)

# Frozen dataclasses are slow to make, and these two repeat.
_central = functools.lru_cache(64)(Central)
_update_result = functools.lru_cache(64)(UpdateResult)


class Peripheral(Child):
    """It also knows which of the program's objects each attribute id stands for."""

    PREFIX = "nigh_peripheral_"

    def __init__(
        self,
        context: Context,
        settings: Sequence[tuple[Any, ...]],
        lock: Lock,
        deliver: Callable[[Event], None],
    ) -> None:
        def trampoline(borrowed: Any, _user: object) -> None:
            with lock.plain:
                event = self._copy(borrowed[0])
            if event:
                deliver(event)

        self.ids: dict[Attribute, int] = {}
        self._lock = lock
        self._objects: dict[int, Any] = {}
        self._trees: dict[int, list[int]] = {}
        self._removed: deque[list[int]] = deque()
        self._update_value = library().nigh_peripheral_update_value
        self._update_for_all = library().nigh_peripheral_update_value_for_all
        super().__init__(context, (), settings, abi.nigh_peripheral_event_fn(trampoline))

    def status(self) -> events.PeripheralStatus:
        status = structs.sized(abi.nigh_peripheral_status)
        self.call("get_status", status)
        return _copy_status(status)

    def is_advertising(self) -> bool:
        answer = c_int()
        self.call("is_advertising", byref(answer))
        return bool(answer)

    def add_service(self, service: GATTService) -> None:
        def add() -> None:
            self.services()
            tree = structs.service_structs(service, self.ids)
            if service not in self.ids and (taken := next(filter(self.ids.get, tree), None)):
                raise InvalidArgumentError(
                    f"service {service.uuid}: {taken.uuid} is already in another service; "
                    "make a new object for each place"
                )
            self.call("add_service", tree[service])
            self._learn({attribute: struct.id for attribute, struct in tree.items()})

        self._lock.run(add)  # It keeps the events back until the ids are known.

    def services(self) -> list[GATTService]:
        """Asks the library, and lets go of those that it no longer has."""

        def compare() -> list[GATTService]:
            current = self.call_for_list("services", c_uint64)
            for id in self._trees.keys() - current:
                self._forget(id)
            return [self._objects[id] for id in current if id in self._trees]

        return self._lock.run(compare)

    def knows_every_service(self) -> bool:
        """False until the restored ones have come, in the first event."""
        return len(self.services()) == len(self.call_for_list("services", c_uint64))

    def update_value(
        self, characteristic: int, value: bytes, centrals: Sequence[int] | None
    ) -> UpdateResult | None:
        """Returns None if the queue is full."""
        update = self.handle, characteristic, value, len(value)
        result = abi.nigh_update_result(_UPDATE_RESULT_SIZE)
        if centrals is None:
            status = self._update_for_all(*update, result)
        else:
            chosen = structs.array(c_uint64, centrals), len(centrals)
            status = self._update_value(*update, *chosen, result)
        if not status:
            return _update_result(result.recipients, result.truncated, result.shortest_length)
        if status != Status.FULL:
            raise failure(status)
        return None

    def subscribed_centrals(self, characteristic: int) -> list[Central]:
        kind = abi.nigh_central
        found = self.call_for_list("subscribed_centrals", kind, [characteristic], [sizeof(kind)])
        return list(map(_copy_central, found))

    def publish_l2cap_channel(self, encrypted: bool) -> int:
        psm = c_uint16()
        self.call("publish_l2cap_channel", encrypted, byref(psm))
        return psm.value

    def _learn(self, tree: dict[Attribute, int]) -> Any:
        """Notes the ids of a service, which comes last, and of all in it. Returns the service."""
        *_, service = tree
        self.ids |= tree
        self._objects |= {id: attribute for attribute, id in tree.items()}
        self._trees[tree[service]] = list(tree.values())
        return service

    def _forget(self, service: int) -> None:
        self._removed.append(self._trees.pop(service))
        for id in self._removed[-1]:
            if self.ids.get(self._objects[id]) == id:
                del self.ids[self._objects[id]]
        if len(self._removed) > _REMOVED_SERVICES_KEPT:
            for id in self._removed.popleft():
                del self._objects[id]

    def _copy(self, event: Any) -> Event | None:
        """Gives None for a kind that is newer than this code, or a service that is long gone."""
        if central := event.central:
            return self._copy_about(_copy_central(central[0]), event)
        match event.type:
            case EventType.READY_TO_UPDATE:
                return events.ReadyToUpdate()
            case EventType.PERIPHERAL_STATUS:
                return _copy_status(event.as_.status[0])
            case EventType.POWER_ALERT:
                return events.PowerAlert(event.as_.error.message.decode())
            case EventType.PERIPHERAL_ERROR:
                return events.PeripheralError(*_outcome(event.as_.error))
            case EventType.ADVERTISING_STARTED:
                return _copy_advertising_started(event.as_.advertising_started)
            case EventType.SERVICE_ADDED:
                body = event.as_.service_added
                if service := self._objects.get(body.service):
                    return events.ServiceAdded(*_outcome(body), service)
            case EventType.RESTORED:
                body = event.as_.restored
                services = tuple(
                    self._learn(structs.copy_service(each, self._objects))
                    for each in structs.follow(body.services, body.service_count)
                )
                return events.Restored(services, structs.copy_advertisement(body.advertisement))
        return None

    def _copy_about(self, central: Central, event: Any) -> Event | None:
        match kind := event.type:
            case EventType.READ_REQUEST | EventType.WRITE_REQUEST:
                body = event.as_.request
                is_read = kind == EventType.READ_REQUEST
                if characteristic := self._objects.get(body.characteristic):
                    return (events.ReadRequest if is_read else events.WriteRequest)(
                        central,
                        body.id,
                        characteristic,
                        self._objects.get(body.descriptor),
                        body.offset,
                        b"" if is_read else body.value[: body.value_len],
                        bool(body.needs_response),
                    )
            case EventType.SUBSCRIBED | EventType.UNSUBSCRIBED:
                made = events.Subscribed if kind == EventType.SUBSCRIBED else events.Unsubscribed
                if characteristic := self._objects.get(event.as_.subscription.characteristic):
                    return made(central, characteristic)
            case EventType.CHANNEL_OPENED:
                return _copy_channel(central, event.as_.channel)
        return None


def _outcome(body: Any) -> tuple[Status, str]:
    return Status(body.status), body.message.decode()


def _copy_central(central: Any) -> Central:
    return _central(central.id, central.address.decode(), central.maximum_update_value_length)


def _copy_status(status: Any) -> events.PeripheralStatus:
    return events.PeripheralStatus(
        PeripheralState(status.state),
        PeripheralAuthorization(status.authorization),
        status.reason.decode(),
        status.adapter.decode() or None,
        status.address.decode() or None,
        bool(status.can_update_chosen_centrals),
    )


def _copy_advertising_started(body: Any) -> events.AdvertisingStarted:
    adjustments = tuple(
        Adjustment(
            AdvertisementField(each.field),
            AdvertisementChange(each.change),
            BluetoothUUID(each.uuid.decode()) if each.uuid else None,
            None if each.company_id < 0 else each.company_id,
            each.message.decode(),
        )
        for each in structs.follow(body.adjustments, body.adjustment_count)
    )
    on_air = structs.copy_advertisement(body.advertisement)
    return events.AdvertisingStarted(*_outcome(body), on_air, bool(body.extended), adjustments)


def _copy_channel(central: Central, body: Any) -> Event:
    import socket  # Slow to import, and few programs get here.

    try:
        channel = socket.socket(_AF_BLUETOOTH, socket.SOCK_SEQPACKET, 0, os.dup(body.fd))
    except OSError as error:
        message = f"a channel from {central.address} was closed: {error.strerror}"
        return events.PeripheralError(Status.EXHAUSTED, message)
    return events.ChannelOpened(central, body.psm, body.send_mtu, body.receive_mtu, channel)
