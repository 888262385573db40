"""A QR code as rows for a terminal."""

import segno

# Black on white from the fixed part of the palette, which themes leave alone. Not every
# camera reads a code in reverse, so these colours are no decoration and ignore NO_COLOR.
_BLACK_ON_WHITE = "\x1b[38;5;16;48;5;231m"
_PAPER = ("\x1b[48;5;231m", "\x1b[48;5;16m")
_RESET = "\x1b[0m"
_HALVES = " ▄▀█"
# The standard's margin first. The narrower ones are for small windows.
_MARGINS = (4, 3, 2, 1)


def drawn(text: str, columns: int, rows: int, ascii_only: bool) -> list[str]:
    """The code with the widest margin that fits. Empty if the window is too small."""
    code = segno.make(text, error="L", micro=False)
    for margin in _MARGINS:
        dots = [[*map(int, row)] for row in code.matrix_iter(border=margin)]
        lines = _in_spaces(dots) if ascii_only else _in_half_blocks(dots)
        if len(dots) * (2 if ascii_only else 1) <= columns and len(lines) <= rows:
            return lines
    return []


def _in_half_blocks(dots: list[list[int]]) -> list[str]:
    lower = [*dots[1::2], [0] * len(dots)]
    cells = (zip(*pair, strict=True) for pair in zip(dots[::2], lower, strict=False))
    lines = ("".join(_HALVES[2 * top + bottom] for top, bottom in row) for row in cells)
    return [f"{_BLACK_ON_WHITE}{line}{_RESET}" for line in lines]


def _in_spaces(dots: list[list[int]]) -> list[str]:
    return ["".join(f"{_PAPER[dot]}  " for dot in row) + _RESET for row in dots]
