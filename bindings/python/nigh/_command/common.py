"""What several verbs need."""

import asyncio
import contextlib
import functools
import operator
from collections.abc import Coroutine
from typing import Any, TypeVar

import nigh

from .options import Options

T = TypeVar("T")


def open_manager(options: Options) -> nigh.AsyncConnectionManager:
    return nigh.AsyncConnectionManager(
        options.service,
        options.strategy,
        port=options.port,
        interfaces=options.interfaces,
        mediums=functools.reduce(operator.or_, options.mediums) if options.mediums else None,
        decision_timeout=options.timeout,
        extensions=options.extensions,
    )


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
