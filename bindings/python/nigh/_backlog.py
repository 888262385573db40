"""The events that the library has handed over and the program has not read yet."""

from collections import Counter, deque

from ._events import Event, Message, Offer
from ._model import Peer

# Roughly what Python spends on an event, its content aside.
_EVENT_BYTES = 512


def _charge(event: Event) -> tuple[Peer | None, int]:
    """Whose sending the event is due to, and the memory that it takes."""
    if isinstance(event, Message):
        return event.peer, _EVENT_BYTES + len(event.peer.info) + len(event.data)
    return event.peer if isinstance(event, Offer) else None, _EVENT_BYTES


class Backlog:
    """A queue that knows its weight. The caller holds a lock.

    An interrupt can only land where Python calls something or loops, so `take`
    does neither while an event is between two places.
    """

    def __init__(self) -> None:
        self._entries: deque[tuple[Event, Peer | None, int]] = deque()
        self.size = 0
        self.size_from_peers = 0
        self.taken = 0

    def __bool__(self) -> bool:
        return bool(self._entries)

    def append(self, event: Event) -> None:
        peer, size = _charge(event)
        self._entries.append((event, peer, size))
        self.size += size
        self.size_from_peers += size if peer else 0

    def take(self, hand: list[Event]) -> None:
        """Moves the oldest event into `hand`."""
        event, peer, size = self._entries[0]
        hand += (event,)
        del self._entries[0]
        self.size -= size
        self.size_from_peers -= size if peer else 0
        self.taken += 1

    def put_back(self, event: Event) -> None:
        self.append(event)
        self._entries.rotate()

    def write_off_heaviest(self) -> Peer:
        """Stops counting the events of the peer that has most, and returns it. They stay."""
        sizes: Counter[Peer] = Counter()
        for _, peer, size in self._entries:
            if peer:
                sizes[peer] += size
        [(heaviest, total)] = sizes.most_common(1)
        self._entries = deque(
            (event, None if peer == heaviest else peer, size) for event, peer, size in self._entries
        )
        self.size_from_peers -= total
        return heaviest
