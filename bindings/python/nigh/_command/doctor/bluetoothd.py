"""The two settings of bluetoothd that matter to nigh, and that D-Bus does not show."""

import fnmatch
import os
import re
from collections.abc import Sequence
from pathlib import Path

from .findings import Finding, Verdict
from .system import command_line, read

_MAIN_CONF = "/etc/bluetooth/main.conf"
_NO_BATTERY = "run bluetoothd with --noplugin=battery"
_PROMPT = "an iPhone may ask to pair"


def check_settings() -> Finding:
    return judge_settings(command_line("bluetoothd"))


def judge_settings(words: Sequence[str] | None) -> Finding:
    """`words` is bluetoothd's command line, if it could be read."""
    if words is None:
        message = f"could not tell whether {_PROMPT}: bluetoothd's process is out of sight"
        return Finding("settings", Verdict.UNKNOWN, message, [f"if one does, {_NO_BATTERY}"])
    path = _option(words, "f", "configfile") or _MAIN_CONF
    text = read(Path(path))
    if _reverse_discovery_is_off(text or ""):
        return Finding(
            "settings",
            Verdict.WARNING,
            f"ReverseServiceDiscovery is off in {path}: on BlueZ 5.66, a call over GATT then fails",
            [f"remove that line. To keep iPhones from asking to pair, {_NO_BATTERY}"],
        )
    if text is None and os.path.lexists(path):
        message = f"could not tell whether ReverseServiceDiscovery is off: {path} is unreadable"
        return Finding("settings", Verdict.UNKNOWN, message)
    wanted, unwanted = _option(words, "p", "plugin"), _option(words, "P", "noplugin")
    if _names_battery(unwanted or "") or not _names_battery(wanted or "*"):
        message = "the battery plugin is off, and ReverseServiceDiscovery is on"
        return Finding("settings", Verdict.OK, message)
    message = f"{_PROMPT}, since bluetoothd's battery plugin reads its level"
    return Finding("settings", Verdict.NOTE, message, [f"if one does, {_NO_BATTERY}"])


def _option(words: Sequence[str], letter: str, name: str) -> str | None:
    """The last value of "-x V", "--name V" or "--name=V"."""
    value = None
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word in (f"-{letter}", f"--{name}"):
            value = following
        elif word.startswith(f"--{name}="):
            value = word.partition("=")[2]
    return value


def _names_battery(plugins: str) -> bool:
    return any(fnmatch.fnmatchcase("battery", each) for each in re.split("[, ]", plugins))


def _reverse_discovery_is_off(configuration: str) -> bool:
    section, is_off = "", False
    for line in map(str.strip, configuration.splitlines()):
        key, _, value = map(str.strip, line.partition("="))
        if line.startswith("["):
            section = line
        elif section == "[General]" and key == "ReverseServiceDiscovery":
            is_off = value in ("false", "0")
    return is_off
