"""Puts questions to the user, while events keep flowing."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NoReturn

from .keyboard import Keyboard
from .report import Report, WithCode

INPUT_ENDED = "the input has ended, which means no. --yes accepts unasked."


@dataclass(frozen=True)
class Question:
    subject: Hashable
    """What to withdraw it by."""
    event: WithCode
    prompt: str
    answer: Callable[[bool | None], object]
    """Takes yes, no, or None if the input has ended."""
    incoming: bool
    remarks: tuple[str, ...] = ()
    warning: str | None = None


@dataclass(eq=False)
class _Turn:
    question: Question | None
    shown: bool = False


class Questions:
    """Each question that was shown takes one line of input, in order.

    That holds even if its peer has left. Otherwise a "y" that was already on its
    way would go to whoever asks next, with a code that nobody compared.
    """

    def __init__(self, report: Report, keyboard: Keyboard | None) -> None:
        """Without a keyboard, every answer is yes."""
        self._report = report
        self._keyboard = keyboard
        self._turns: deque[_Turn] = deque()
        self._asked = asyncio.Event()

    def ask(self, question: Question) -> None:
        """A remembered peer takes no turn and no line."""
        if self._keyboard is None or question.event.remembered:
            self._present(question)
            question.answer(True)
            return
        self._turns.append(_Turn(question))
        if len(self._turns) == 1 or not self._report.for_people:
            self._show(self._turns[-1])
        self._asked.set()

    def withdraw(self, subject: Hashable) -> None:
        for turn in list(self._turns):
            if (question := turn.question) is None or question.subject != subject:
                continue
            turn.question = None
            if not turn.shown:
                self._turns.remove(turn)
            elif question.incoming:
                self._report.prompt("That question is withdrawn. Press Enter to go on.")
            else:
                self._report.prompt(None)

    async def run(self) -> NoReturn:
        while True:
            await self._asked.wait()
            self._asked.clear()
            while self._keyboard and self._turns:
                self._show(self._turns[0])
                line = await self._keyboard.line()
                self._report.prompt(None)
                if question := self._turns.popleft().question:
                    question.answer(None if line is None else line.lower() in ("y", "yes"))

    def _present(self, question: Question) -> None:
        self._report.event(question.event)
        if question.warning:
            self._report.warning(question.warning)

    def _show(self, turn: _Turn) -> None:
        if turn.shown or turn.question is None:
            return
        turn.shown = True
        if self._keyboard and turn is self._turns[0]:
            self._keyboard.discard_typed()
        self._present(turn.question)
        for remark in turn.question.remarks:
            self._report.note(remark)
        self._report.prompt(f"{turn.question.prompt} [y/N]")
