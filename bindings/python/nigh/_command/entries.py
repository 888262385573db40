"""The files that a path on the command line stands for."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    path: str
    folder: str | None
    """Where the receiver should put it."""


@dataclass(frozen=True)
class Unsendable:
    path: str
    cause: str


@dataclass(frozen=True)
class EmptyFolder:
    path: str


def entries(path: str, *, file_links: bool = True) -> Iterator[File | Unsendable | EmptyFolder]:
    """Walks `path` in order of name. Inside it, only links to files are followed, if any."""
    stack: list[tuple[str, str | None]] = [(path, None)]
    while stack:
        path, folder = stack.pop()
        try:
            mode = os.stat(path).st_mode
            is_file = stat.S_ISREG(mode)
            if not is_file and not stat.S_ISDIR(mode):
                yield Unsendable(path, "it is not a file or a folder; pipe it to `nigh send -`")
            elif folder is not None and not (is_file and file_links) and os.path.islink(path):
                target = "file" if is_file else "folder"
                yield Unsendable(path, f"it is a link to a {target}; name it to have it sent")
            elif is_file:
                os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))  # Raises if it is unreadable.
                yield File(path, folder)
            elif names := sorted(os.listdir(path), reverse=True):
                inner = os.path.join(folder or "", os.path.basename(os.path.abspath(path)))
                stack += ((os.path.join(path, name), inner) for name in names)
            else:
                yield EmptyFolder(path)
        except OSError as error:
            yield Unsendable(path, error.strerror or str(error))
