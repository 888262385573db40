"""Choosing the receiver: by name, by a person's pick, or the first to be found."""

from typing import NoReturn

import nigh

from .common import Manager, Share, deadline_after, first_of
from .exits import Exit, Failure
from .flags import SEARCH_SECONDS
from .keyboard import Keyboard
from .options import Options
from .report import MDNS_PORT, Report
from .text import folded, names, title, titled_with_type

# mDNS responders answer within 120 ms of each other, so a namesake shows up in this time.
_NAMESAKE_SECONDS = 0.5


def looking(options: Options) -> str:
    if options.quick_share:
        return "Looking for Quick Share devices that are visible to everyone."
    return f"Looking for receivers of {options.service}."


def nobody_found(what: str, options: Options) -> Failure:
    ready = (
        'is visible to "Everyone" (or scans the code of `nigh send --qr`)'
        if options.quick_share
        else "uses the same --service and --strategy"
    )
    return Failure(
        f"{what}. Check that the receiver {ready}, and is in "
        f"Bluetooth range or on this network, where firewalls must allow UDP {MDNS_PORT}. "
        "`nigh doctor` checks this machine.",
        Exit.NOBODY,
    )


class Search:
    _PICK = "Send to which number?"

    def __init__(self, finder: Manager | Share, options: Options, report: Report) -> None:
        finder.start_discovery()
        report.note(looking(options))
        self._finder = finder
        self._options = options
        self._report = report
        self._seconds = options.timeout or SEARCH_SECONDS
        self._deadline = deadline_after(self._seconds)
        self._present: dict[int, nigh.Peer] = {}
        # A number is never given to another peer, so a pick means what the person saw.
        self._numbers: dict[str, nigh.Peer] = {}

    def forget(self, peer: nigh.Peer) -> None:
        self._present.pop(peer.id, None)

    async def choose(self, keyboard: Keyboard | None) -> nigh.Peer:
        if self._options.to is not None:
            return await self._named(self._options.to)
        if keyboard and keyboard.is_terminal and self._report.for_people:
            return await self._picked(keyboard)
        return await self._first()

    async def _first(self) -> nigh.Peer:
        while not self._present:
            await self._look_or_give_up("nobody was found")
        return next(iter(self._present.values()))

    async def _named(self, name: str) -> nigh.Peer:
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

    async def _picked(self, keyboard: Keyboard) -> nigh.Peer:
        keyboard.discard_typed()
        return await first_of(self._read_pick(keyboard), self._list())

    async def _list(self) -> NoReturn:
        while True:
            deadline = self._deadline
            if not (event := await self._look(None if self._present else deadline)):
                if deadline == self._deadline:
                    raise nobody_found("nobody was found", self._options)
            elif isinstance(event, nigh.PeerFound):
                number = str(len(self._numbers) + 1)
                self._numbers[number] = event.peer
                self._report.note(f"  {number}  {titled_with_type(event.peer)}")
                self._report.prompt(self._PICK)
            elif not isinstance(event, nigh.PeerUpdated):
                self._report.event(event)
                self._deadline = deadline_after(self._seconds)

    async def _read_pick(self, keyboard: Keyboard) -> nigh.Peer:
        while (answer := await keyboard.line()) is not None:
            self._report.prompt(None)
            if self._obey(answer):
                self._report.prompt(self._PICK)
                continue
            numbered = self._numbers.get(folded(answer))
            peers = [numbered] if numbered else self._matching(answer)
            if len(peers) == 1 and peers[0].id in self._present:
                return peers[0]
            self._report.prompt("Type the number of a receiver that is still here:")
        raise Failure("no receiver was picked")

    def _obey(self, answer: str) -> bool:
        """Acts on an answer that is no pick, if it knows it."""
        return False

    def _matching(self, name: str) -> list[nigh.Peer]:
        wanted = folded(name)
        peers = self._present.values()
        return [peer for peer in peers if wanted in map(folded, names(peer))]

    async def _look_or_give_up(self, complaint: str) -> None:
        if not (event := await self._look(self._deadline)):
            raise nobody_found(complaint, self._options)
        self._report.event(event)

    async def _look(self, deadline: float | None) -> nigh.Event | None:
        event = await self._finder.next_event(deadline)
        if isinstance(event, nigh.PeerFound | nigh.PeerUpdated):
            self._present[event.peer.id] = event.peer
        elif isinstance(event, nigh.PeerLost):
            self.forget(event.peer)
        return event
