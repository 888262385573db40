"""A lock that a KeyboardInterrupt cannot leave held."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Lock:
    """Re-entrant, so that finalizers and signal handlers may take it."""

    def __init__(self) -> None:
        # For `with`, on a thread that signals never reach: it costs a fraction of `run`.
        self.plain = threading.RLock()

    def run(self, action: Callable[[], T]) -> T:
        # In Python 3.14, an interrupt can land after `with` has acquired and before it guards.
        # Here C code acquires the lock and records that in one step.
        held: list[bool] = []
        try:
            held += map(self.plain.acquire, (True,))
            return action()
        finally:
            if held:
                self.plain.release()
