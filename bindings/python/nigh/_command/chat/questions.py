"""The yes-or-no questions of a chat, put one at a time."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from .voice import Voice

# A "y" that was meant for a question that has just gone must not land on the next.
_PAUSE_SECONDS = 2.0


@dataclass(eq=False)
class Question:
    topic: tuple[str, int]
    text: str
    introduce: Callable[[], None]
    answer: Callable[[bool], None]


class Questions:
    def __init__(self, voice: Voice, assumes_yes: bool) -> None:
        self.current: Question | None = None
        self.is_pausing = False
        self.on_show: Callable[[], None] = lambda: None
        self.assumes_yes = assumes_yes
        self._voice = voice
        self._waiting: deque[Question] = deque()

    def ask(self, question: Question) -> None:
        self._waiting.append(question)
        self._advance()

    def answer(self, question: Question | None, is_yes: bool) -> None:
        """`question` is the one that the user saw."""
        if question is None or question is not self.current:
            self._voice.reply("That answers no open question.", "warning")
            return
        self._clear()
        question.answer(is_yes)
        self._advance()

    def withdraw(self, topic: tuple[str, int]) -> None:
        self._waiting = deque(each for each in self._waiting if each.topic != topic)
        if self.current and self.current.topic == topic:
            self._clear()
            self.is_pausing = True
            asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._resume)

    def _clear(self) -> None:
        self.current = None
        self._voice.report.prompt(None)

    def _resume(self) -> None:
        self.is_pausing = False
        self._advance()

    def _advance(self) -> None:
        if self._waiting and not self.current and not self.is_pausing:
            self.current = self._waiting.popleft()
            self.on_show()
            self.current.introduce()
            self._voice.report.prompt(f"{self.current.text} [y/n]")
