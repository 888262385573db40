"""What only a session reports. It shares the other events with a connection manager."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ._events import Event, MediumError, PeerEvent, PeerFound, Question
from ._model import Medium, Reason
from ._session_model import PeerState, SessionPeer


@dataclass(frozen=True)
class CannotAdvertise(MediumError):
    """This side is not visible on one medium."""


@dataclass(frozen=True)
class CannotBrowse(MediumError):
    """Peers cannot be found on one medium."""


@dataclass(frozen=True)
class SessionPeerEvent(PeerEvent):
    """Any event about a peer that only a session has."""

    peer: SessionPeer


@dataclass(frozen=True)
class NearbyPeerFound(SessionPeerEvent, PeerFound):
    """A peer is visible. Anyone can forge this. One that changes its info is lost, then found."""

    discovery_info: Mapping[str, str] = field(hash=False)
    is_discovery_info_complete: bool
    """False if only Bluetooth hears the peer, and had no room for some pairs."""
    mediums: Medium
    """Where it was first heard."""


@dataclass(frozen=True)
class Invitation(SessionPeerEvent, Question):
    """A peer invites this side. Accepting leads to `Verify`."""

    context: bytes


@dataclass(frozen=True)
class QuestionEnded(SessionPeerEvent):
    """An unanswered question was withdrawn, timed out, or is no longer needed."""

    question: int
    reason: Reason | None
    """None if the peer is joining all the same."""
    message: str


@dataclass(frozen=True)
class InvitationEnded(QuestionEnded):
    """An `Invitation` is void."""


@dataclass(frozen=True)
class Admission(SessionPeerEvent, Question):
    """With ``vets_members``: may a peer that a member vouches for join? No drops it."""

    sponsor: SessionPeer


@dataclass(frozen=True)
class AdmissionEnded(QuestionEnded):
    """An `Admission` is void."""


@dataclass(frozen=True)
class PeerStateChanged(SessionPeerEvent):
    """A peer is always connecting before it is connected. A later state voids its code."""

    state: PeerState
    reason: Reason | None
    """Why it is not connected."""
    message: str
    """The same for a person. Otherwise empty."""


@dataclass(frozen=True)
class SessionLeft(Event):
    """``leave`` is complete: the queued messages have gone out."""
