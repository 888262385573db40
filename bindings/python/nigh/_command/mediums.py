"""The mediums that a run was told to use, and their names for people."""

import os

import nigh

from .exits import Failure
from .flags import spelling
from .options import Options

_TITLES = {
    nigh.Medium.LAN: "LAN",
    nigh.Medium.BLE: "Bluetooth LE",
    nigh.Medium.BLE_GATT: "Bluetooth LE (GATT)",
    nigh.Medium.CLASSIC: "Bluetooth Classic",
}
_MISSING = (nigh.Status.UNAVAILABLE, nigh.Status.UNSUPPORTED, nigh.Status.PERMISSION_DENIED)


def members(mediums: nigh.Medium) -> list[nigh.Medium]:
    return [medium for medium in nigh.Medium if medium & mediums]


def titles(mediums: nigh.Medium) -> str:
    return " and ".join(_TITLES[medium] for medium in members(mediums))


def named(options: Options) -> set[nigh.Medium]:
    """Those of --medium, or else of NIGH_MEDIUMS. Empty if the choice is left to nigh."""
    words = os.environ.get("NIGH_MEDIUMS", "").lower().replace("_", "-").replace(",", " ").split()
    return set(options.mediums or (each for each in nigh.Medium if spelling(each) in words))


def uses_lan(options: Options) -> bool:
    return nigh.Medium.LAN in (named(options) or {nigh.Medium.LAN})


class BluetoothWatch:
    """Ends a run that was given only Bluetooth, if there is none to begin with.

    Once a medium has worked, its loss is a warning: the library resumes when it returns.
    """

    def __init__(self, options: Options) -> None:
        self._untried = set() if uses_lan(options) else set(map(_radio, named(options)))

    def observe(self, event: nigh.Event) -> None:
        match event:
            case nigh.MediumError(medium, status) if status in _MISSING and self._untried:
                self._untried.discard(_radio(medium))
                if not self._untried:
                    raise Failure(f"no chosen medium can be used: {event.message}")
            case nigh.Advertising() | nigh.PeerEvent():
                self._untried.clear()


def _radio(medium: nigh.Medium) -> nigh.Medium:
    """The two forms of Bluetooth LE come and go together, and report once."""
    return nigh.Medium.BLE if medium is nigh.Medium.BLE_GATT else medium
