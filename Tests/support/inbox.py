"""Waiting for one event of a manager, while keeping the others."""

import contextlib
import itertools

from .waiting import PATIENCE_S


class Inbox:
    """`unclaimed` holds the events that have been read and that no call has taken."""

    # Seconds without any event.
    patience = PATIENCE_S
    # Kinds of event after which nothing else is worth waiting for.
    gives_up_on = ()

    def __init__(self, manager):
        self.manager = manager
        self.unclaimed = []
        self._history = []

    def expect(self, kind, where=None, /, patience=None, **fields):
        """Takes the oldest event of a kind that has those fields and satisfies `where`."""
        with contextlib.suppress(TimeoutError):
            events = itertools.chain(self.unclaimed.copy(), self._read(patience or self.patience))
            for index, event in enumerate(events):
                if (
                    isinstance(event, kind)
                    and all(getattr(event, name) == value for name, value in fields.items())
                    and (where is None or where(event))
                ):
                    return self.unclaimed.pop(index)
                if isinstance(event, self.gives_up_on):
                    break
        latest = "".join(f"\n  {event!r:.600}" for event in self.unclaimed[-20:])
        raise AssertionError(f"no {kind} with {fields!r:.200}; the last unclaimed are:{latest}")

    def seen(self, kind):
        """The unclaimed events of a kind, up to now."""
        with contextlib.suppress(TimeoutError):
            list(self._read(0))
        return [event for event in self.unclaimed if isinstance(event, kind)]

    def take(self, kind):
        """As `seen`, but claims them."""
        taken = self.seen(kind)
        self.unclaimed[:] = [event for event in self.unclaimed if not isinstance(event, kind)]
        return taken

    def count(self, kind):
        """How many of a kind have been read, claimed or not. It reads no more."""
        return sum(isinstance(event, kind) for event in self._history)

    def _read(self, patience):
        for event in self.manager.events(patience):
            self._history.append(event)
            self.unclaimed.append(event)
            yield event
