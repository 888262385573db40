"""Items and transfers in few words, however many or long their names are."""

import posixpath
from collections import Counter
from collections.abc import Iterator

import nigh

from ..sizes import counted, size_text
from ..text import clipped

_NOUNS = {
    nigh.ItemKind.FILE: "file",
    nigh.ItemKind.URL: "link",
    nigh.ItemKind.ADDRESS: "place",
    nigh.ItemKind.PHONE: "phone number",
}
_LISTED = 6


def noun(item: nigh.ShareItem) -> str:
    return _NOUNS.get(item.kind, "text")


def item_name(item: nigh.ShareItem) -> str:
    if item.kind is nigh.ItemKind.FILE:
        return posixpath.join(item.folder, item.name)
    return f'the {noun(item)} "{item.name}"'


def summary(offer: nigh.ShareOffer) -> str:
    kinds = ", ".join(
        counted(count, kind) for kind, count in Counter(map(noun, offer.items)).items()
    )
    return f"{kinds} ({size_text(offer.total)})"


def gist(offer: nigh.ShareOffer) -> str:
    """For a log, in one line."""
    names = [clipped(item_name(item), 60) for item in offer.items[:3]]
    return f"{summary(offer)}: {', '.join(names)}{', ...' if len(offer.items) > 3 else ''}"


def listing(offer: nigh.ShareOffer, width: int) -> Iterator[str]:
    """A few lines, of which none wraps."""
    shown = offer.items if len(offer.items) <= _LISTED + 1 else offer.items[:_LISTED]
    for item in shown:
        yield f"{size_text(item.size):>11}  {clipped(item_name(item), width - 14)}"
    if rest := offer.items[len(shown) :]:
        yield f"{size_text(sum(item.size for item in rest)):>11}  in {len(rest):,} more"
