"""Choosing a Quick Share receiver, which can also choose itself by scanning a QR code."""

import asyncio
from dataclasses import dataclass
from typing import NoReturn

import nigh

from ..common import Share, deadline_after, first_of
from ..keyboard import Keyboard
from ..options import Options
from ..report import Report
from ..search import Search
from ..text import folded

# A phone that the beacon wakes is there by then.
_HIDDEN_SECONDS = 3
_SCANNING_SECONDS = 120.0


@dataclass(frozen=True)
class QRCode(nigh.Event):
    url: str


class ShareSearch(Search):
    _PICK = "Send to which number? (qr shows a QR code)"

    def __init__(self, share: Share, options: Options, report: Report) -> None:
        super().__init__(share, options, report)
        self._share = share
        self._scanned: asyncio.Queue[nigh.Peer] = asyncio.Queue()
        if options.qr:
            self._show_code()

    async def choose(self, keyboard: Keyboard | None) -> nigh.Peer:
        try:
            return await first_of(self._scanned.get(), super().choose(keyboard))
        finally:
            self._report.prompt(None)

    async def _first(self) -> nigh.Peer:
        while self._options.qr:
            await self._look_or_give_up("nobody scanned the QR code")
        return await super()._first()

    async def _picked(self, keyboard: Keyboard) -> nigh.Peer:
        return await first_of(super()._picked(keyboard), self._offer_code())

    async def _offer_code(self) -> NoReturn:
        await asyncio.sleep(_HIDDEN_SECONDS)
        if not self._present and not self._options.qr:
            self._show_code()
        while True:
            await asyncio.Event().wait()

    def _obey(self, answer: str) -> bool:
        if wanted := folded(answer) == "qr":
            self._show_code()
        return wanted

    def _show_code(self) -> None:
        self._report.event(QRCode(self._share.qr_code()))
        self._seconds = self._options.timeout or _SCANNING_SECONDS
        self._deadline = deadline_after(self._seconds)

    async def _look(self, deadline: float | None) -> nigh.Event | None:
        match event := await super()._look(deadline):
            case nigh.PeerFound(peer) | nigh.PeerUpdated(peer):
                if isinstance(peer, nigh.ShareDevice) and peer.qr_matched:
                    self._scanned.put_nowait(peer)
        return event
