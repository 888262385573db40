"""What a session's events weigh while they wait to be read."""

from ._backlog import EVENT_BYTES, Entry, connection_entry
from ._events import Event, PeerFound, Question
from ._session_events import Admission, Invitation, NearbyPeerFound, QuestionEnded

_PAIR_BYTES = 128


def session_entry(event: Event) -> Entry:
    match event:
        case NearbyPeerFound(peer=peer, discovery_info=info):
            size = sum(_PAIR_BYTES + len(key) + len(value) for key, value in info.items())
            return Entry(event, EVENT_BYTES + size, None, (PeerFound, peer.id, 0))
        case Invitation(question=question, context=context):
            return Entry(event, EVENT_BYTES + len(context), None, (Question, question, 0))
        case Admission(question=question):
            return Entry(event, EVENT_BYTES, None, (Question, question, 0))
        case QuestionEnded(question=question):
            return Entry(event, EVENT_BYTES, None, None, undoes=((Question, question, 0),))
    return connection_entry(event)
