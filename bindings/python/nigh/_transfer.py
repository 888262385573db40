"""Payloads under way, and the record of how they end."""

import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any

from ._dispatch import Dispatcher
from ._errors import TimedOutError
from ._events import Connected, Disconnected, Event, Offer, Result
from ._model import Peer

# How many past peers are told apart from peers that never connected.
_DEPARTED_PEERS = 4096


@dataclass
class Outcome:
    payload: int
    expected: int
    results: list[Result] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return len(self.results) >= self.expected


class Ledger:
    """Who is connected, and which payloads await a result. The caller holds a lock."""

    def __init__(self) -> None:
        self.connected: dict[int, Peer] = {}
        self.offers: weakref.WeakKeyDictionary[Offer, Outcome] = weakref.WeakKeyDictionary()
        self._departed: deque[int] = deque(maxlen=_DEPARTED_PEERS)
        self._open: dict[int, Outcome] = {}

    def open(self, payload: int, expected: int) -> Outcome:
        outcome = self._open[payload] = Outcome(payload, expected)
        return outcome

    def ever_connected(self, peer: Peer) -> bool:
        return peer.id in self.connected or peer.id in self._departed

    def observe(self, event: Event) -> None:
        match event:
            case Result(payload=payload) if outcome := self._open.get(payload):
                outcome.results.append(event)
                if outcome.complete:
                    del self._open[payload]
            case Offer():
                self.offers[event] = self.open(event.payload, 1)
            case Connected(peer=peer):
                self.connected[peer.id] = peer
            case Disconnected(peer=peer):
                self.connected.pop(peer.id, None)
                self._departed.append(peer.id)


class Transfer:
    """A payload on its way. `wait` for it, await it, or ignore it and read the events."""

    def __init__(
        self, dispatcher: Dispatcher, outcome: Outcome, cancel: Callable[[int, Peer | None], bool]
    ) -> None:
        self._dispatcher = dispatcher
        self._outcome = outcome
        self._cancel = cancel

    def __repr__(self) -> str:
        return f"<Transfer {self.payload} {'done' if self.done else 'under way'}>"

    @property
    def payload(self) -> int:
        """The id in its events, or 0 if every peer had left before it began."""
        return self._outcome.payload

    @property
    def done(self) -> bool:
        """Whether every peer has its result."""
        return self._outcome.complete

    @property
    def results(self) -> list[Result]:
        """The results so far, failures included: one for each peer."""
        return list(self._outcome.results)

    def cancel(self, peer: Peer | None = None) -> bool:
        """Cancels it for one peer or for all. Returns False if it had already ended."""
        return not self.done and self._cancel(self.payload, peer)

    def wait(self, timeout: float | None = None) -> list[Result]:
        """Waits for every peer's result, then raises the first failure or returns them.

        After a timeout, the transfer carries on.
        """
        return self._dispatcher.wait(self._finish, timeout, unfinished)

    def __await__(self) -> Generator[Any, None, list[Result]]:
        return self._dispatcher.wait_async(self._finish).__await__()

    def _finish(self) -> list[Result] | None:
        if not self.done:
            self._dispatcher.check_open()
            return None
        raise_first_failure(self._outcome.results)
        return self.results


def raise_first_failure(results: Iterable[Result]) -> None:
    for result in results:
        if error := result.error:
            raise error


def unfinished() -> Exception:
    return TimedOutError("the transfer is still under way: wait again, or cancel it")
