"""Prints the C reference in Markdown, from the comments and declarations of nigh.h."""

import re
import sys
from pathlib import Path

_MEMBER = re.compile(r"^ +(.*?)[,;]? */\*\*< (.*?) \*/$", re.M)
_NAME = re.compile(r"`[^`]*`|\b(nigh_\w+)(?:\(\))?|\b(NIGH_\w+)")


def render(header: str) -> str:
    entries = _entries(header)
    anchors = {}
    for _, code in entries:
        if code:
            title = _title(code)
            for name in [title, *re.findall(r"(NIGH_\w+) = ", code)]:
                anchors[name] = title.lower()

    def link(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name in anchors:
            return f"[`{match[0]}`](#{anchors[name]})"
        return f"`{match[0]}`" if name else match[0]

    blocks = ["<!-- Generated from include/nigh.h by `make reference`. Edit the header. -->"]
    for prose, code in entries:
        if code:
            blocks.append(f"### {_title(code)}")
        blocks.append(_NAME.sub(link, prose))
        if not code:
            continue
        members = _MEMBER.findall(code)
        # A table says all there is to say about the members of an enumeration.
        listing = re.sub(r" */\*\*<.*?\*/|\n?^enum \{.*?^\};", "", code, flags=re.M | re.S)
        if listing:
            blocks.append(f"```c\n{listing}\n```")
        if members:
            rows = [f"| `{member}` | {_NAME.sub(link, meaning)} |" for member, meaning in members]
            blocks.append("\n".join(["| Member | Meaning |", "| --- | --- |", *rows]))

    sections = [prose[3:] for prose, _ in entries if prose.startswith("## ")]
    contents = " · ".join(f"[{each}](#{each.lower().replace(' ', '-')})" for each in sections)
    blocks.insert(2, contents)
    return "\n\n".join(blocks) + "\n"


def _entries(header: str) -> list[tuple[str, str]]:
    """Each top-level comment's text, and the declaration right under it, if any."""
    found = re.findall(r"^/\*\*(?s:(.*?))\*/\n((?:(?!/\*\*).+\n)*)", header, re.M)
    return [(re.sub(r"(?m)^ \* ?", "", prose).strip(), code.strip()) for prose, code in found]


def _title(code: str) -> str:
    """The declared name, or the first word of a group of constants."""
    code = re.sub(r"/\*.*?\*/", "", code)
    for pattern in (r"\(\*(nigh_\w+)\)", r"(nigh_\w+)\(", r"^typedef struct (\w+)", r"(nigh_\w+);"):
        if match := re.search(pattern, code):
            return match[1]
    return str(re.findall(r"NIGH_[A-Z]+", code)[0])


if __name__ == "__main__":
    sys.stdout.buffer.write(render(Path(sys.argv[1]).read_text(encoding="utf-8")).encode())
