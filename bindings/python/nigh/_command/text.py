"""Text from peers and from people."""

import re
import unicodedata

import nigh

# Controls, line and paragraph separators, changes of writing direction, and undecodable bytes.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def folded(text: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    caseless = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(unicodedata.normalize("NFKC", caseless).split())


def title(peer: nigh.Peer) -> str:
    """A peer's name, with the endpoint ID that tells it from its namesakes."""
    if not peer.endpoint:
        return peer.name or "the peer"
    return f"{peer.name or 'nameless'} ({peer.endpoint})"
