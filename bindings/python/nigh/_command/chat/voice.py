"""What a chat tells, in the form that its report takes."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import nigh

from ..digits import large
from ..report import JSONReport, Report, describe
from .people import People, Person

if TYPE_CHECKING:
    from .commands import Commands

# One message must not keep a terminal busy, or push all else out of its scrollback.
_LONGEST_SHOWN = 20_000
_MOST_LINES_SHOWN = 200


@runtime_checkable
class Interactive(Protocol):
    """A report that keeps a line for typing below all that it shows."""

    def show(self, margin: str, margin_style: str, text: str, style: str) -> None:
        """Prints one line."""

    async def converse(self, commands: "Commands", status: Callable[[], list[str]]) -> None:
        """Hands typed lines to `commands`, until the user quits."""


class Voice:
    def __init__(self, report: Report, people: People) -> None:
        self.report = report
        self._people = people
        self._interactive = report if isinstance(report, Interactive) else None

    def title(self, person: Person) -> str:
        return self._people.title(person)

    def say(self, text: str, style: str = "") -> None:
        """For people only. The margins keep a peer's text from posing as a notice."""
        self._show("*", "dim", text, style)

    def reply(self, text: str, style: str = "") -> None:
        """Answers a command, which a person typed even if the output is JSON."""
        if self.report.for_people:
            self.say(text, style)
        else:
            self.report.warning(text)

    def record(self, event: str, person: Person | None, /, **fields: object) -> None:
        """For scripts only. A session has no endpoint IDs, so a peer's number stands in."""
        if isinstance(self.report, JSONReport):
            who = {"endpoint": str(person.number), "name": person.peer.name} if person else {}
            self.report.record(event, **{**fields, **who})

    def record_event(
        self, event: nigh.Event, person: Person, label: str = "", /, **more: object
    ) -> None:
        """As the other verbs do."""
        if described := describe(event, label):
            self.record(described[0], person, **{**described[1], **more})

    def message(self, person: Person, text: str, is_own: bool = False) -> None:
        lines = text.replace("\r\n", "\n").split("\n")
        if self._interactive and (len(text) > _LONGEST_SHOWN or len(lines) > _MOST_LINES_SHOWN):
            shown = "\n".join(lines[:_MOST_LINES_SHOWN])[:_LONGEST_SHOWN]
            lines = [*shown.split("\n"), f"[and {len(text) - len(shown):,} more characters]"]
        first, *rest = lines
        style = "me" if is_own else f"peer{person.number % 5}"
        self._show(f"<{self.title(person)}>", style, first, "")
        for line in rest:
            self._show("  |", style, line, "")

    def code(self, event: nigh.Verify) -> None:
        ink = "█" if "utf" in (sys.stdout.encoding or "").lower() else "#"
        for row in ("", *large(event.code, ink), ""):
            self._show("   ", "", row, "code")
        if event.suspect:
            self.say("Warning: someone may be trying for a matching code.", "bad")
            self.say(f"Compare the fingerprint too: {event.fingerprint}", "bad")

    def _show(self, margin: str, margin_style: str, text: str, style: str) -> None:
        if self._interactive:
            self._interactive.show(margin, margin_style, text, style)
        else:
            self.report.note(f"{margin} {text}")
