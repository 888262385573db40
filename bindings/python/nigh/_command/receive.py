"""`nigh receive`"""

import dataclasses
import posixpath

import nigh

from .common import Manager, deadline_after, first_of
from .exits import Exit, Failure
from .folders import download_directory, prepare_directory
from .keyboard import Keyboard
from .mediums import uses_lan
from .memory import Memory
from .options import Options
from .report import Report
from .verifier import Verifier


async def receive(options: Options, report: Report) -> Exit:
    directory = chosen_directory(options)
    memory = Memory(options, report)
    async with Manager(options) as manager:
        manager.start_advertising(options.name)
        announce(options, report, directory)
        verifier = Verifier(manager, report, None if options.yes else Keyboard(0), memory)
        receiver = _Receiver(manager, options, report, verifier, directory)
        return await first_of(receiver.run(), verifier.run())


def chosen_directory(options: Options) -> str:
    return prepare_directory(download_directory() if options.dir is None else options.dir)


def announce(options: Options, report: Report, directory: str) -> None:
    report.note(f"Receiving into {directory}. Ctrl-C stops.")
    if uses_lan(options) and not options.port:
        report.note("The port changes with each run, unless --port fixes it.")


class _Receiver:
    def __init__(
        self,
        manager: Manager,
        options: Options,
        report: Report,
        verifier: Verifier,
        directory: str,
    ) -> None:
        self._manager = manager
        self._options = options
        self._report = report
        self._verifier = verifier
        self._directory = directory
        self._callers: set[nigh.Peer] = set()
        self._first: nigh.Peer | None = None
        self._labels: dict[int, str] = {}
        self._refusals: dict[int, str] = {}
        self._status = Exit.DONE

    async def run(self) -> Exit:
        timeout = self._options.timeout
        deadline = deadline_after(timeout)
        while event := await self._manager.next_event(None if self._callers else deadline):
            self._handle(event)
            if isinstance(event, nigh.Disconnected):
                if self._options.once and event.peer == self._first:
                    return self._status
                deadline = deadline_after(timeout)
        if self._first is None:
            raise Failure(f"nobody connected within {timeout:g} s", Exit.NOBODY)
        return self._status

    def _handle(self, event: nigh.Event) -> None:
        match event:
            case nigh.Request(peer=peer):
                self._callers.add(peer)
                taken = self._options.once and self._first is not None
                (self._manager.reject if taken else self._manager.accept)(event)
            case nigh.Verify():
                self._verifier.observe(event)
            case nigh.Connected(peer=peer):
                self._report.event(event)
                self._verifier.observe(event)
                self._admit(peer)
            case nigh.Offer():
                self._save(event)
            case nigh.Progress(payload=payload):
                self._report.event(event, self._labels.get(payload, ""))
            case nigh.Received(payload=payload):
                if cause := self._refusals.pop(payload, None):
                    event = dataclasses.replace(event, message=cause)
                self._report.event(event, self._labels.pop(payload, "a payload"))
                if not event.ok:
                    self._status = Exit.FAILED
            case nigh.Ended(peer=peer, reason=reason):
                self._callers.discard(peer)
                self._verifier.observe(event)
                self._report.event(event)
                broke = reason not in (nigh.Reason.LEFT, nigh.Reason.CLOSED)
                if broke and isinstance(event, nigh.Disconnected):
                    self._status = Exit.FAILED
            case _:
                self._report.event(event)

    def _admit(self, peer: nigh.Peer) -> None:
        self._first = self._first or peer
        if self._options.once:
            self._manager.stop_advertising()
            for other in self._callers - {self._first}:
                self._manager.disconnect(other)

    def _save(self, offer: nigh.Offer) -> None:
        self._labels[offer.payload] = posixpath.join(offer.folder, offer.name)
        try:
            self._manager.receive_into_directory(offer, self._directory)
        except nigh.NighError as error:
            self._refusals[offer.payload] = str(error)
            self._manager.cancel(offer)
