"""Text from peers and from people."""

import itertools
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


def clipped(text: str, cells: int) -> str:
    """Printable, and at most so wide. The middle goes, since the end of a name says what it is."""
    text = printable(text).replace("\t", " ")
    if sum(map(_cells, text)) <= cells:
        return text
    half = max(cells - 3, 2) // 2
    return f"{_start(text, half)}...{_start(text[::-1], half)[::-1]}"


def _start(text: str, cells: int) -> str:
    widths = itertools.accumulate(map(_cells, text))
    return text[: sum(1 for _ in itertools.takewhile(lambda width: width <= cells, widths))]


def _cells(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def title(peer: nigh.Peer) -> str:
    """A peer's name, with the endpoint ID that tells it from its namesakes."""
    if not peer.endpoint:
        return peer.name or "the peer"
    return f"{_label(peer)} ({peer.endpoint})"


def titled_with_type(peer: nigh.Peer) -> str:
    kind = _device_type(peer)
    return f"{title(peer)}, {kind}" if kind and peer.name else title(peer)


def names(peer: nigh.Peer) -> list[str]:
    """Whatever a person may call it by."""
    return [
        *filter(None, (peer.name or _device_type(peer), _label(peer), title(peer), peer.endpoint))
    ]


def _label(peer: nigh.Peer) -> str:
    return peer.name or f"nameless {_device_type(peer)}".rstrip()


def _device_type(peer: nigh.Peer) -> str:
    known = isinstance(peer, nigh.ShareDevice) and peer.device_type.name.lower()
    return known if known and not known.startswith("unknown") else ""
