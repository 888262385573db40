"""Where the command saves files and keeps its state, by the XDG rules."""

import os
import re

from .exits import Failure

_DOWNLOAD_LINE = re.compile(
    r"""\s*(?:export\s+)?XDG_DOWNLOAD_DIR\s*=\s*
    (?: "(?P<double>(?:\\.|[^"\\])*)" | '(?P<single>[^']*)' | (?P<bare>(?:\\.|[^\s"'\\])+) )""",
    re.VERBOSE,
)
_HOME = re.compile(r"(?:\$HOME|\$\{HOME\}|~)(?=/|$)")
_LONGEST_USER_DIRS = 1 << 16


def prepare_directory(path: str) -> str:
    directory = os.path.abspath(os.path.expanduser(path))
    try:
        os.makedirs(directory, exist_ok=True)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise Failure(f"cannot save into {directory}: {cause}. Choose another --dir.") from None
    if not os.access(directory, os.W_OK | os.X_OK):
        raise Failure(f"cannot save into {directory}: it is read-only. Choose another --dir.")
    return directory


def download_directory() -> str:
    """The one in user-dirs.dirs, else in $XDG_DOWNLOAD_DIR, else ~/Downloads."""
    home = os.path.expanduser("~")
    for setting in (*reversed(_download_settings()), os.environ.get("XDG_DOWNLOAD_DIR", "")):
        path = _HOME.sub(lambda _: home, setting, 1) if _HOME.match(setting) else setting
        if os.path.isabs(path) and "\0" not in path:
            # Naming the home folder is how a user directory is switched off.
            if os.path.normpath(path) == os.path.normpath(home):
                break
            return os.path.normpath(path)
    return os.path.join(home, "Downloads")


def state_directory() -> str | None:
    """The library takes only UTF-8."""
    for base in _bases("XDG_STATE_HOME", "~/.local/state"):
        if base.encode(errors="replace") == os.fsencode(base):
            return os.path.join(base, "nigh")
    return None


def _bases(variable: str, default: str) -> list[str]:
    """A relative path is ignored."""
    return [*filter(os.path.isabs, (os.environ.get(variable, ""), os.path.expanduser(default)))]


def _download_settings() -> list[str]:
    """The file is in shell syntax, but is never run."""
    try:
        path = os.path.join(_bases("XDG_CONFIG_HOME", "~/.config")[0], "user-dirs.dirs")
        with open(path, "rb") as file:
            lines = file.read(_LONGEST_USER_DIRS).removeprefix(b"\xef\xbb\xbf").splitlines()
    except (OSError, IndexError):
        return []
    matches = filter(None, (_DOWNLOAD_LINE.match(os.fsdecode(line)) for line in lines))
    return [
        each["single"] or re.sub(r"\\(.)", r"\1", each["double"] or each["bare"] or "")
        for each in matches
    ]
