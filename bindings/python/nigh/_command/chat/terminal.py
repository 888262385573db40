"""A chat in a terminal. Only this file imports prompt_toolkit.

What is said scrolls by as ordinary output. Below it stay the open question, the status, and
the line that is being typed.
"""

import asyncio
import contextlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import FormattedText, StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.styles import Style
from prompt_toolkit.utils import get_cwidth

import nigh

from ..common import first_of
from ..text import folded, printable
from .commands import USAGE, Commands
from .questions import Question
from .wrapping import wrapped

_REDRAW_SECONDS = 0.02
_MENU_LINES = len(USAGE)
_UNDER_CLOCK = " " * len("00:00 ")
_INDENT = _UNDER_CLOCK + "  "
_PEER_COLORS = ("ansicyan", "ansimagenta", "ansiyellow", "ansigreen", "ansiblue")
_STYLE = Style.from_dict(
    {
        "dim": "ansibrightblack",
        "good": "ansigreen",
        "warning": "ansiyellow",
        "bad": "ansired",
        "code": "ansicyan",
        "me": "bold",
        "question": "bold ansiyellow",
        "status": "reverse",
        **{f"peer{index}": f"bold {color}" for index, color in enumerate(_PEER_COLORS)},
    }
)


class _Completer(Completer):
    def __init__(self, commands: Commands) -> None:
        self._people = commands.room.people
        self._paths = PathCompleter(expanduser=True)

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterable[Completion]:
        word, space, typed = document.text_before_cursor.partition(" ")
        word = word.lower()
        if word.startswith("/") and not space:
            for name, (_, summary) in USAGE.items():
                if name.startswith(word):
                    yield Completion(name, -len(word), display_meta=summary)
        elif word == "/send":
            if complete_event.completion_requested:
                yield from self._paths.get_completions(Document(typed), complete_event)
        else:
            for choice in self._choices(word):
                if folded(choice).startswith(folded(typed)):
                    yield Completion(choice, -len(typed), display=printable(choice))

    def _choices(self, command: str) -> list[str]:
        people = {"/invite": self._people.invitable, "/drop": self._people.members}
        names = [self._people.title(person) for person in people.get(command, [])]
        return ["on", "off"] if command == "/visible" else names


class Terminal:
    for_people = True

    def __init__(self) -> None:
        self._application: Application[None] | None = None
        self._unprinted: StyleAndTextTuples = []
        self._question: str | None = None
        self._seen: Question | None = None
        self._is_line_empty = True
        self._lines: asyncio.Queue[tuple[str, Question | None]] = asyncio.Queue()

    def event(self, event: nigh.Event, label: str = "") -> None:
        """A chat words its events itself."""

    def failure(self, message: str) -> None:
        self.close()
        print(f"nigh: {printable(message)}", file=sys.stderr)

    def warning(self, message: str) -> None:
        self.show("*", "dim", message, "warning")

    def note(self, message: str) -> None:
        self.show("*", "dim", message, "")

    def prompt(self, question: str | None) -> None:
        self._question = question
        self._refresh()

    def close(self) -> None:
        print("".join(fragment[1] for fragment in self._unprinted), end="", flush=True)
        self._unprinted = []

    def show(self, margin: str, margin_style: str, text: str, style: str) -> None:
        head = time.strftime("%H:%M ") if margin[0] != " " else _UNDER_CLOCK
        margin = printable(margin) + " "
        columns = max(shutil.get_terminal_size().columns - 1, 2 * len(_INDENT))
        first = columns - len(head) - get_cwidth(margin)
        # Each further row is indented, so that no padding can make a message look like a notice.
        rows = wrapped(printable(text), first, columns - len(_INDENT), get_cwidth)
        self._unprinted += [
            ("class:dim", head),
            (f"class:{margin_style}", margin),
            (f"class:{style}", f"\n{_INDENT}".join(rows)),
            ("", "\n"),
        ]
        self._refresh()

    async def converse(self, commands: Commands, status: Callable[[], list[str]]) -> None:
        # The cursor's position would only serve to stretch the prompt to the screen's end.
        os.environ["PROMPT_TOOLKIT_NO_CPR"] = "1"
        application = self._application = self._build(commands, status)

        async def show() -> None:
            with contextlib.suppress(EOFError):  # The terminal has gone.
                await application.run_async(handle_sigint=False, set_exception_handler=False)

        async def obey() -> None:
            while await commands.run(*await self._lines.get()):
                self._refresh()

        async def follow() -> None:
            while True:
                await commands.room.next_change()
                self._refresh()

        try:
            await first_of(show(), obey(), follow())
        finally:
            self._application = None

    def _build(self, commands: Commands, status: Callable[[], list[str]]) -> Application[None]:
        def note_beginning(buffer: Buffer) -> None:
            # A line that was begun before a question came is no answer to it.
            if self._is_line_empty:
                self._seen = commands.questions.current
            self._is_line_empty = not buffer.text

        def enter(buffer: Buffer) -> bool:
            self._lines.put_nowait((buffer.text, self._seen))
            self._is_line_empty = True
            return False

        line = Buffer(
            multiline=False,
            completer=_Completer(commands),
            complete_while_typing=True,
            accept_handler=enter,
            on_text_changed=note_beginning,
        )
        question = FormattedTextControl(lambda: printable(self._question or ""))
        bar = FormattedTextControl(lambda: "\n".join(f" {printable(each)} " for each in status()))
        typing = BufferControl(line, input_processors=[BeforeInput("> ", "bold")])
        layout = HSplit(
            [
                # A bar as wide as the window would leave a copy behind when that is made narrower.
                Window(bar, style="class:status", dont_extend_height=True, dont_extend_width=True),
                ConditionalContainer(
                    Window(
                        question, style="class:question", wrap_lines=True, dont_extend_height=True
                    ),
                    Condition(lambda: self._question is not None),
                ),
                Window(typing, wrap_lines=True, dont_extend_height=True),
                CompletionsMenu(max_height=_MENU_LINES),
            ]
        )
        return Application(
            Layout(layout, focused_element=typing),
            style=_STYLE,
            key_bindings=self._keys(),
            erase_when_done=True,
            min_redraw_interval=_REDRAW_SECONDS,
            before_render=self._print_above,
        )

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("c-c")
        @keys.add("c-d")
        def _(event: KeyPressEvent) -> None:
            line = event.current_buffer
            if not line.text:
                self._lines.put_nowait(("/quit", None))
            elif event.key_sequence[-1].key == "c-c":
                line.text = ""
            else:
                line.delete()

        @keys.add("c-z")
        def _(event: KeyPressEvent) -> None:
            event.app.suspend_to_background()

        return keys

    def _refresh(self) -> None:
        if self._application:
            self._application.invalidate()

    def _print_above(self, application: Application[None]) -> None:
        """The terminal stays raw meanwhile, so a key that is pressed just then is not echoed."""
        if self._unprinted:
            application.renderer.erase()
            application.print_text(FormattedText(self._unprinted))
            self._unprinted = []
