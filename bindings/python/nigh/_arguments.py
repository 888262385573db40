"""Python values as the library takes them. ctypes would wrap or cut bad ones in silence."""

import math
import operator
import os
from collections.abc import Iterable
from typing import Protocol, TypeVar

from ._errors import InvalidArgumentError
from ._model import Everyone

T = TypeVar("T")


class HasFileno(Protocol):
    def fileno(self) -> int: ...


Data = str | bytes | bytearray | memoryview
PathName = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Descriptor = int | HasFileno

_LONGEST_MS = 2**32 - 1


def instance(value: T, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{what} must be a nigh.{kind.__name__}, not {type(value).__name__}")
    return value


def chosen(recipients: T | Iterable[T] | Everyone, kind: type[T]) -> list[T] | None:
    """The distinct recipients, or None for everyone."""
    if isinstance(recipients, Everyone):
        return None
    if isinstance(recipients, kind):
        return [recipients]
    if not isinstance(recipients, Iterable):
        raise TypeError(
            f"the recipients must be a nigh.{kind.__name__}, several, or nigh.EVERYONE, "
            f"not {type(recipients).__name__}"
        )
    return list(dict.fromkeys(recipients))


def unsigned(value: int, bits: int, what: str) -> int:
    if not 0 <= operator.index(value) < 1 << bits:
        raise InvalidArgumentError(f"{what} must be from 0 to {(1 << bits) - 1}, not {value}")
    return value


def milliseconds(seconds: float, what: str) -> int:
    """Rounds up, since 0 means "the default", and stops at the library's 49 days."""
    if not seconds > 0:
        raise InvalidArgumentError(f"{what} must be a positive number of seconds, not {seconds}")
    return max(1, math.ceil(round(min(seconds * 1000, _LONGEST_MS), 6)))


def data(value: Data, what: str = "the text") -> bytes:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, str):
        return memoryview(value).tobytes()
    try:
        # This restores the bytes of a command line that was not UTF-8.
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise InvalidArgumentError(f"{what} is not valid Unicode: {error}") from None


def string(value: str, what: str) -> bytes:
    return _without_nul(data(value, what), what)


def optional_string(value: str | None, what: str) -> bytes | None:
    return None if value is None else string(value, what)


def path(value: PathName) -> bytes:
    return _without_nul(os.fsencode(value), "a path")


def bluetooth_settings(
    adapter: str | None, state_directory: PathName | None
) -> list[tuple[object, ...]]:
    """The options that every kind of manager has."""
    return [
        ("set_adapter", optional_string(adapter, "an adapter")),
        ("set_state_directory", None if state_directory is None else path(state_directory)),
    ]


def descriptor(value: Descriptor) -> int:
    try:
        number = value if isinstance(value, int) else value.fileno()
    except (AttributeError, OSError, ValueError):
        raise InvalidArgumentError(
            f"this {type(value).__name__} has no file descriptor: pass an open file, pipe or socket"
        ) from None
    return unsigned(number, 31, "a file descriptor")


def _without_nul(value: bytes, what: str) -> bytes:
    if b"\0" in value:
        raise InvalidArgumentError(f"{what} cannot contain a NUL character")
    return value
