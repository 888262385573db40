"""What any user may read of the system: settings, processes and rfkill switches."""

import dataclasses
import os
from pathlib import Path

_LONGEST_FILE = 1 << 20


@dataclasses.dataclass(frozen=True)
class Switch:
    name: str
    is_soft_blocked: bool
    is_hard_blocked: bool


def read(path: Path) -> str | None:
    """None if it is missing, or not for this user."""
    try:
        with path.open("rb") as file:
            return os.fsdecode(file.read(_LONGEST_FILE))
    except OSError:
        return None


def command_line(program: str) -> list[str] | None:
    """Of a running process of this name. A container or `hidepid` may hide one."""
    for process in Path("/proc").glob("[0-9]*"):
        if read(process / "comm") == f"{program}\n" and (words := read(process / "cmdline")):
            return words.removesuffix("\0").split("\0")
    return None


def switches(kind: str) -> list[Switch] | None:
    """The rfkill switches for "bluetooth" or "wlan". None if there is no sysfs to ask."""

    def value(switch: Path, name: str) -> str:
        return (read(switch / name) or "").strip()

    if not os.path.isdir("/sys/class"):
        return None
    return [
        Switch(value(each, "name"), value(each, "soft") == "1", value(each, "hard") == "1")
        for each in sorted(Path("/sys/class/rfkill").glob("rfkill*"))
        if value(each, "type") == kind
    ]
