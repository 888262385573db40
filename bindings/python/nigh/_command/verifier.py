"""Puts verification codes to the user, while events keep flowing."""

import asyncio
from collections import deque
from dataclasses import dataclass
from typing import NoReturn

import nigh

from .keyboard import Keyboard
from .report import Report
from .text import title


@dataclass
class _Question:
    event: nigh.Verify
    shown: bool = False


class Verifier:
    """Each question that was shown takes one line of input, in order.

    That holds even if its peer has left. Otherwise a "y" that was already on its
    way would go to whoever asks next, with a code that nobody compared.
    """

    def __init__(
        self, manager: nigh.AsyncConnectionManager, report: Report, keyboard: Keyboard | None
    ) -> None:
        """Without a keyboard it accepts every code."""
        self._manager = manager
        self._report = report
        self._keyboard = keyboard
        self._questions: deque[_Question] = deque()
        self._asked = asyncio.Event()

    def observe(self, event: nigh.Event) -> None:
        """Takes a `Verify`, which it shows in its turn, and any event that voids one."""
        if isinstance(event, nigh.Verify):
            self._ask(event)
        elif isinstance(event, nigh.ConnectionFailed):
            self._withdraw(event.peer)

    async def run(self) -> NoReturn:
        while True:
            await self._asked.wait()
            self._asked.clear()
            while self._keyboard and self._questions:
                self._show(self._questions[0])
                answer = await self._keyboard.line()
                self._report.prompt(None)
                self._answer(self._questions.popleft().event, answer)

    def _ask(self, event: nigh.Verify) -> None:
        if self._keyboard is None:
            self._report.event(event)
            self._manager.accept(event)
            return
        self._questions.append(_Question(event))
        if len(self._questions) == 1 or not self._report.for_people:
            self._show(self._questions[-1])
        self._asked.set()

    def _show(self, question: _Question) -> None:
        if question.shown:
            return
        question.shown = True
        if self._keyboard and question is self._questions[0]:
            self._keyboard.discard_typed()
        self._report.event(question.event)
        self._report.prompt("Does the other device show the same code? [y/N]")

    def _answer(self, event: nigh.Verify, answer: str | None) -> None:
        if answer is not None and answer.lower() in ("y", "yes"):
            if self._manager.accept(event):
                self._report.note(f"Waiting for {title(event.peer)} to accept too.")
        elif self._manager.reject(event) and answer is None:
            self._report.warning("the input has ended, which means no. --yes accepts unasked.")

    def _withdraw(self, peer: nigh.Peer) -> None:
        for question in [each for each in self._questions if each.event.peer == peer]:
            if not question.shown:
                self._questions.remove(question)
            elif question.event.incoming:
                self._report.prompt("That question is withdrawn. Press Enter to go on.")
            else:
                self._report.prompt(None)
