"""Waiting for a condition, in place of sleeping."""

import time

from .paths import IN_RIG

# Long enough for a loaded machine. Only a failing test waits it out.
PATIENCE_S = 30.0
# Under emulation, frequent checks would take the CPU from what they wait for.
_POLL_S = 0.05 if IN_RIG else 0.01


def wait_until(condition, what, timeout=PATIENCE_S):
    """Returns the first true value of `condition()`, or fails naming `what` was awaited."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}")
        time.sleep(_POLL_S)
    return value
