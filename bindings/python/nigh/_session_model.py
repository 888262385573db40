"""The values that a session's calls and events share. The numbers are those of nigh.h."""

from dataclasses import dataclass

from ._model import OpenEnum, Peer

LIMIT_SESSION_PEERS = 64
LIMIT_DISPLAY_NAME = 63
LIMIT_DISCOVERY_INFO = 600
LIMIT_INVITATION_CONTEXT = 4096
LIMIT_SESSION_MESSAGE = 1047551
LIMIT_DATAGRAM = 1200
LIMIT_STREAM_NAME = 255


class PeerState(OpenEnum):
    """Where a peer stands with a session."""

    NOT_CONNECTED = 0
    CONNECTING = 1
    """Invited, vouched for, or being verified."""
    CONNECTED = 2


@dataclass(frozen=True, eq=False, repr=False)
class SessionPeer(Peer):
    """A device, as a session knows it. Two with one name are still two. It has no endpoint."""

    identity: str | None = None
    """Its public key in hex. None until it has proved that, or a member has vouched."""

    def __repr__(self) -> str:
        return f"<SessionPeer {self.id} {self.name!r}>"

    @property
    def display_name(self) -> str:
        """The same as ``name``: its own claim, with U+FFFD for what is not printable."""
        return self.name
