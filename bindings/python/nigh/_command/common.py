"""What several verbs need."""

import asyncio
import contextlib
import functools
import operator
import os
from collections.abc import Coroutine
from typing import Any, TypeVar

import nigh

from .exits import Failure
from .mediums import BluetoothWatch
from .options import Options

T = TypeVar("T")


class Manager(nigh.AsyncConnectionManager):
    """A manager as the flags describe it."""

    def __init__(self, options: Options) -> None:
        super().__init__(
            options.service,
            options.strategy,
            extensions=options.extensions,
            **network_options(options),
        )
        self._bluetooth = BluetoothWatch(options)

    async def next_event(self, deadline: float | None) -> nigh.Event | None:
        """As the function, but it raises if no chosen medium can be used."""
        if event := await next_event(self, deadline):
            self._bluetooth.observe(event)
        return event


def network_options(options: Options) -> dict[str, Any]:
    """The keywords that a manager and a session share."""
    return {
        "port": options.port,
        "interfaces": options.interfaces,
        "mediums": functools.reduce(operator.or_, options.mediums) if options.mediums else None,
        "adapter": options.adapter,
        "state_directory": _state_directory(),
        "decision_timeout": options.timeout,
    }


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


def _state_directory() -> str | None:
    """By the XDG rules, which ignore a relative path. The library takes only UTF-8."""
    for base in (os.environ.get("XDG_STATE_HOME", ""), os.path.expanduser("~/.local/state")):
        if os.path.isabs(base) and base.encode(errors="replace") == os.fsencode(base):
            return os.path.join(base, "nigh")
    return None


def deadline_after(seconds: float | None) -> float | None:
    return None if seconds is None else asyncio.get_running_loop().time() + seconds


async def next_event(
    manager: nigh.AsyncConnectionManager, deadline: float | None
) -> nigh.Event | None:
    """The next event, or None once the loop's clock has passed `deadline`."""
    left = None if deadline is None else deadline - asyncio.get_running_loop().time()
    if left is None or left > 0:
        with contextlib.suppress(nigh.TimedOutError):
            return await anext(manager.events(left))
    return None


async def first_of(*jobs: Coroutine[Any, Any, T]) -> T:
    """Runs jobs together until one returns or raises, then cancels the others."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
