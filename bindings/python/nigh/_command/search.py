"""Choosing the receiver: by name, by a person's pick, or the first to be found."""

from typing import NoReturn

import nigh

from .common import Manager, deadline_after, first_of
from .exits import Exit, Failure
from .keyboard import Keyboard
from .report import MDNS_PORT, Report
from .text import folded, title

# mDNS responders answer within 120 ms of each other, so a namesake shows up in this time.
_NAMESAKE_SECONDS = 0.5


def nobody_found(what: str) -> Failure:
    return Failure(
        f"{what}. Check that the receiver uses the same --service and --strategy, and is in "
        f"Bluetooth range or on this network, where firewalls must allow UDP {MDNS_PORT}.",
        Exit.NOBODY,
    )


class Search:
    def __init__(self, manager: Manager, report: Report, seconds: float) -> None:
        manager.start_discovery()
        self._manager = manager
        self._report = report
        self._seconds = seconds
        self._deadline = deadline_after(seconds)
        self._present: dict[int, nigh.Peer] = {}
        # A number is never given to another peer, so a pick means what the person saw.
        self._numbers: dict[str, nigh.Peer] = {}

    def forget(self, peer: nigh.Peer) -> None:
        self._present.pop(peer.id, None)

    async def first(self) -> nigh.Peer:
        while not self._present:
            await self._look_or_give_up("nobody was found")
        return next(iter(self._present.values()))

    async def named(self, name: str) -> nigh.Peer:
        while True:
            while not self._matching(name):
                seen = ", ".join(map(title, self._present.values()))
                others = f" (only {seen})" if seen else ""
                await self._look_or_give_up(f"nobody called {name!r} was found{others}")
            if all(peer.endpoint != name.strip() for peer in self._matching(name)):
                settled = deadline_after(_NAMESAKE_SECONDS)
                while event := await self._look(settled):
                    self._report.event(event)
            match self._matching(name):
                case [peer]:
                    return peer
                case [_, *_] as peers:
                    raise Failure(
                        f"{name!r} could mean {' or '.join(map(title, peers))}: "
                        "give --to the endpoint ID in brackets"
                    )

    async def picked(self, keyboard: Keyboard) -> nigh.Peer:
        keyboard.discard_typed()
        return await first_of(self._read_pick(keyboard), self._list())

    async def _list(self) -> NoReturn:
        while event := await self._look(None if self._present else self._deadline):
            if isinstance(event, nigh.PeerFound):
                number = str(len(self._numbers) + 1)
                self._numbers[number] = event.peer
                self._report.note(f"  {number}  {title(event.peer)}")
                self._report.prompt("Send to which number?")
            elif not isinstance(event, nigh.PeerUpdated):
                self._report.event(event)
                self._deadline = deadline_after(self._seconds)
        raise nobody_found("nobody was found")

    async def _read_pick(self, keyboard: Keyboard) -> nigh.Peer:
        while (answer := await keyboard.line()) is not None:
            self._report.prompt(None)
            numbered = self._numbers.get(folded(answer))
            peers = [numbered] if numbered else self._matching(answer)
            if len(peers) == 1 and peers[0].id in self._present:
                return peers[0]
            self._report.prompt("Type the number of a receiver that is still here:")
        raise Failure("no receiver was picked")

    def _matching(self, name: str) -> list[nigh.Peer]:
        wanted = folded(name)
        peers = self._present.values()
        return [peer for peer in peers if wanted in (folded(peer.name), folded(peer.endpoint))]

    async def _look_or_give_up(self, complaint: str) -> None:
        if not (event := await self._look(self._deadline)):
            raise nobody_found(complaint)
        self._report.event(event)

    async def _look(self, deadline: float | None) -> nigh.Event | None:
        event = await self._manager.next_event(deadline)
        if isinstance(event, nigh.PeerFound):
            self._present[event.peer.id] = event.peer
        elif isinstance(event, nigh.PeerLost):
            self.forget(event.peer)
        return event
