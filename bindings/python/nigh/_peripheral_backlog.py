"""What a peripheral's unread events weigh. Past the backlog's limit, the library holds back."""

from ._backlog import EVENT_BYTES, Entry
from ._events import Event
from ._peripheral_events import ATTRequest, CentralEvent, ChannelOpened, ReadyToUpdate

# A channel holds a descriptor, and those are scarcer than memory.
_CHANNEL_BYTES = 256 << 10


def peripheral_entry(event: Event) -> Entry:
    match event:
        case ATTRequest():
            return Entry(event, EVENT_BYTES + len(event.value), event.central, None)
        case ChannelOpened():
            return Entry(event, _CHANNEL_BYTES, event.central, None)
        case CentralEvent():
            return Entry(event, EVENT_BYTES, event.central, None)
        case ReadyToUpdate():
            return Entry(event, EVENT_BYTES, None, (ReadyToUpdate, 0, 0), replaces=True)
    return Entry(event, EVENT_BYTES, None, None)
