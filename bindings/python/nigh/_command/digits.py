"""The verification code in type that can be read from across a desk."""

_FONT = (
    "###  #  ### ### # # ### ### ### ### ###",
    "# # ##    #   # # # #   #     # # # # #",
    "# #  #  ### ### ### ### ###   # ### ###",
    "# #  #  #     #   #   # # #   # # #   #",
    "### ### ### ###   # ### ###   # ### ###",
)


def large(digits: str, ink: str) -> list[str]:
    """The rows of `digits`, with each dot two cells wide so that it is square."""
    starts = [4 * int(digit) for digit in digits]
    rows = (" ".join(row[start : start + 3] for start in starts) for row in _FONT)
    return [row.replace(" ", "  ").replace("#", ink * 2).rstrip() for row in rows]
