"""The record of the files that were stored in one folder under a quota.

Each line is JSON: {"version": 1, "directory": ...}, then [relative path, size] for each file.
"""

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator

from ..exits import Failure

_VERSION = 1


class Record:
    def __init__(self, path: str, directory: str) -> None:
        self.path = path
        self._directory = directory

    def read(self) -> dict[str, int]:
        try:
            with open(self.path, "rb") as file:
                self._check_header(file.readline())
                return dict(self._entry(line, number) for number, line in enumerate(file, 2))
        except FileNotFoundError:
            return {}

    def write(self, sizes: dict[str, int]) -> None:
        """Replaces it whole or not at all."""
        with open(draft := f"{self.path}.new", "wb") as file:
            file.write(_line({"version": _VERSION, "directory": self._directory}))
            file.writelines(map(_line, sizes.items()))
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, self.path)

    def add(self, name: str, size: int) -> None:
        with open(self.path, "r+b", buffering=0) as file:
            end, line = file.seek(0, os.SEEK_END), _line((name, size))
            if file.write(line) != len(line):
                file.truncate(end)
                raise OSError("its disk is full")

    def _check_header(self, line: bytes) -> None:
        match _value(line):
            case {"version": int(version)} if version > _VERSION:
                raise Failure(
                    f"the quota's record {self.path} has version {version}, from a newer nigh. "
                    "Use that one, or remove the record to count from zero."
                )
            case {"version": version} if version == _VERSION:
                return
        raise self._damaged(1)

    def _entry(self, line: bytes, number: int) -> tuple[str, int]:
        match _value(line):
            case [str(name), int(size)] if size >= 0 and _is_path(name):
                return name, size
        raise self._damaged(number)

    def _damaged(self, number: int) -> Failure:
        return Failure(
            f"the quota's record {self.path} is damaged at line {number}, and was left as it is. "
            "Mend that line, or remove the record to count from zero."
        )


@contextlib.contextmanager
def held_record(state: str, directory: str) -> Iterator[Record]:
    """One process at a time has it, since two would each promise the same room."""
    os.makedirs(folder := os.path.join(state, "quota"), 0o700, exist_ok=True)
    stem = os.path.join(folder, hashlib.sha256(os.fsencode(directory)).hexdigest()[:16])
    with open(f"{stem}.lock", "wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(
                f"another `nigh receive` keeps the quota of {directory}. "
                "Stop it, or choose another --dir."
            ) from None
        yield Record(f"{stem}.jsonl", directory)


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _value(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _is_path(name: str) -> bool:
    try:
        return b"\0" not in os.fsencode(name)
    except UnicodeError:
        return False
