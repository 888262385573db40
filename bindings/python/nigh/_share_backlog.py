"""What Quick Share's events weigh while they wait to be read."""

from ._backlog import EVENT_BYTES, Entry, connection_entry
from ._events import Event
from ._share_events import ShareEvent, ShareItemResult, ShareOffer, ShareProgress
from ._share_model import ShareItem


def share_entry(event: Event) -> Entry:
    if not isinstance(event, ShareEvent):
        return connection_entry(event)
    size = EVENT_BYTES
    match event:
        case ShareProgress():
            return Entry(event, size, None, (ShareProgress, event.transfer, 0), True)
        case ShareOffer():
            size += sum(map(_weight, event.items))
        case ShareItemResult():
            size += _weight(event.item) + len(event.text or "")
    return Entry(event, size, event.peer if event.incoming else None, None)


def _weight(item: ShareItem) -> int:
    return EVENT_BYTES // 2 + len(item.name) + len(item.folder) + len(item.mime_type)
