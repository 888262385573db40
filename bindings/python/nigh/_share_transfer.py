"""Quick Share transfers under way, and the record of how they end."""

import contextlib
import weakref
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from ._dispatch import Dispatcher
from ._errors import UnknownIDError
from ._events import Event
from ._model import Peer
from ._share_events import ShareFinished, ShareOffer
from ._share_native import NativeShare
from ._transfer import unfinished


@dataclass
class Record:
    transfer: int
    sender: Peer | None = None
    result: ShareFinished | None = None


class Send:
    """A call that has yet to return the id of its transfer."""

    def __init__(self) -> None:
        self.finished_meanwhile: dict[int, ShareFinished] = {}


class ShareLedger:
    """Which transfers await their end. It does not keep its owner alive. Needs the lock."""

    native: NativeShare

    def __init__(self) -> None:
        self.offers: weakref.WeakKeyDictionary[ShareOffer, Record] = weakref.WeakKeyDictionary()
        self._open: dict[int, Record] = {}
        # A send runs without the lock, so it can finish before its call has returned.
        self.sends: weakref.WeakSet[Send] = weakref.WeakSet()

    def open(self, transfer: int, send: Send) -> Record:
        record = Record(transfer, result=send.finished_meanwhile.get(transfer))
        if record.result is None:
            self._open[transfer] = record
        self.sends.discard(send)
        return record

    def observe(self, event: Event) -> None:
        match event:
            case ShareOffer():
                self.offers[event] = self._open[event.transfer] = Record(event.transfer, event.peer)
            case ShareFinished() if record := self._open.pop(event.transfer, None):
                record.result = event
            case ShareFinished(incoming=False):
                for send in self.sends:
                    send.finished_meanwhile[event.transfer] = event

    def shed(self, peer: Peer) -> None:
        for record in self._open.values():
            if record.sender == peer:
                with contextlib.suppress(UnknownIDError):
                    self.native.call("cancel", record.transfer)


class ShareTransfer:
    """A batch on its way. Once its question is answered, `wait` for it or await it."""

    def __init__(
        self, dispatcher: Dispatcher, record: Record, cancel: Callable[[int], bool]
    ) -> None:
        self._dispatcher = dispatcher
        self._record = record
        self._cancel = cancel

    def __repr__(self) -> str:
        return f"<ShareTransfer {self.id} {'done' if self.done else 'under way'}>"

    @property
    def id(self) -> int:
        """The ``transfer`` of its events."""
        return self._record.transfer

    @property
    def done(self) -> bool:
        """Whether it has finished, well or not."""
        return self.result is not None

    @property
    def result(self) -> ShareFinished | None:
        """Its last event, once it has finished."""
        return self._record.result

    def cancel(self) -> bool:
        """Cancels it. Returns False if it had already finished."""
        return not self.done and self._cancel(self.id)

    def wait(self, timeout: float | None = None) -> ShareFinished:
        """Waits for its last event, and raises unless every item went through.

        After a timeout, the transfer carries on.
        """
        return self._dispatcher.wait(self._finish, timeout, unfinished)

    def __await__(self) -> Generator[Any, None, ShareFinished]:
        return self._dispatcher.wait_async(self._finish).__await__()

    def _finish(self) -> ShareFinished | None:
        if (result := self.result) is None:
            self._dispatcher.check_open()
        elif error := result.error:
            raise error
        return result
