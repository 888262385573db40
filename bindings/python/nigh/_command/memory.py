"""Remembered peers: who needs no question, who is worth a warning, and `--remember`."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

import nigh

from .exits import Failure
from .folders import state_directory
from .options import Options
from .report import Report
from .text import folded, title

QUICK_SHARE = "NearbySharing"
ROOM_PREFIX = "nigh.session."

Coded = TypeVar("Coded", nigh.Verify, nigh.ShareVerify, nigh.ShareOffer)


def store() -> str:
    if (directory := state_directory()) is None:
        raise Failure("there is no place for remembered peers: set XDG_STATE_HOME")
    return directory


class Memory:
    def __init__(self, options: Options, report: Report) -> None:
        self._options = options
        self._report = report
        self._is_remembering = options.remember
        if options.verb == "chat":
            self._service_id = ROOM_PREFIX + options.room
        else:
            self._service_id = options.service or QUICK_SHARE
        if not options.remember:
            return
        nigh.remembered_peers(store())  # A damaged list should fail before anyone is asked.
        if options.yes:
            report.warning("--yes --remember trusts the first peer that comes, from then on.")

    def peers(self) -> list[nigh.RememberedPeer]:
        """Read afresh, since `nigh peers forget` may have run. The library logs a damaged list."""
        try:
            everyone = nigh.remembered_peers(store())
        except (Failure, nigh.NighError):
            return []
        return [each for each in everyone if each.service_id == self._service_id]

    def judge(self, event: Coded) -> tuple[Coded, str | None]:
        """The event, with `remembered` left only if it needs no question, and any warning."""
        name, known = folded(event.peer.name), event.remembered
        if known and folded(known.name) == name:
            return event, None
        stranger = dataclasses.replace(event, remembered=None)
        if name and any(folded(each.name) == name for each in self.peers()):
            return stranger, (
                f"WARNING: {title(event.peer)} HAS THE NAME OF A REMEMBERED PEER, BUT NOT ITS KEY. "
                "It may be an impostor. If that device was reinstalled, compare the code, and drop "
                "its old key with `nigh peers forget`."
            )
        if known and not event.incoming:  # It was chosen by its name, which it may have borrowed.
            return stranger, f"{title(event.peer)} is remembered as {known.name}."
        return event, None

    def keep(self, peer: nigh.Peer, remember: Callable[[], bool]) -> None:
        """Call it once both sides have accepted."""
        if not self._is_remembering:
            return
        try:
            is_kept = remember()
        except nigh.NighError as error:
            return self._report.warning(f"cannot remember {title(peer)}: {error}")
        if not is_kept:
            return self._report.warning(
                f"cannot remember {title(peer)}: it gave no key. It must run nigh, with the "
                "extensions on, and its own user must have compared the code."
            )
        self._is_remembering = not self._options.yes
        self._report.note(f"Remembered {title(peer)}. `nigh peers` lists and forgets.")
