"""The question of a connection's code."""

import functools

import nigh

from .keyboard import Keyboard
from .memory import Memory
from .questions import INPUT_ENDED, Question, Questions
from .report import Report
from .text import title


class Verifier(Questions):
    def __init__(
        self,
        manager: nigh.AsyncConnectionManager,
        report: Report,
        keyboard: Keyboard | None,
        memory: Memory,
    ) -> None:
        super().__init__(report, keyboard)
        self._manager = manager
        self._memory = memory
        self.chosen = ""
        """The name under which the called peer was found."""

    def observe(self, event: nigh.Event) -> None:
        """Takes a `Verify`, which it shows in its turn, and whatever follows from one."""
        if isinstance(event, nigh.Verify):
            event, warning = self._memory.judge(event, self.chosen)
            prompt = "Does the other device show the same code?"
            answer = functools.partial(self._answer, event)
            self.ask(Question(event.peer, event, prompt, answer, event.incoming, (), warning))
        elif isinstance(event, nigh.Connected):
            self._memory.keep(event, functools.partial(self._manager.remember, event.peer))
        elif isinstance(event, nigh.ConnectionFailed):
            self.withdraw(event.peer)

    def _answer(self, event: nigh.Verify, yes: bool | None) -> None:
        if yes:
            if self._manager.accept(event) and self._keyboard and not event.remembered:
                self._report.note(f"Waiting for {title(event.peer)} to accept too.")
        elif self._manager.reject(event) and yes is None:
            self._report.warning(INPUT_ENDED)
