"""Fitting text to the terminal's width."""

import re
from collections.abc import Callable, Iterator


def wrapped(text: str, first: int, later: int, width: Callable[[str], int]) -> Iterator[str]:
    """Rows of `first` and then `later` cells, broken between words where that can be done.

    A word in ASCII that is longer than a row stays whole, so that a link can be copied.
    """
    row, room = "", first
    for word in re.findall(r" |[^ ]+", text.expandtabs(4)):
        for piece in [word] if word.isascii() or width(word) <= later else word:
            if width(piece) > room and (row or room < later):
                yield row.rstrip(" ")
                row, room = "", later
                if piece == " ":
                    continue
            row += piece
            room -= width(piece)
    yield row
