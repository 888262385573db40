"""The words for who joined, who left, and whose invitation came to nothing."""

import nigh

from ..flags import spelling
from ..mediums import titles
from ..report import REFUSALS
from .people import Person
from .voice import Voice


class Notices:
    def __init__(self, voice: Voice) -> None:
        self._voice = voice
        self._was_expelled = False

    def joined(self, person: Person, medium: nigh.Medium | None) -> None:
        identity = person.peer.identity if isinstance(person.peer, nigh.SessionPeer) else None
        self._voice.record("joined", person, medium=medium and spelling(medium), identity=identity)
        over = f" over {titles(medium)}" if medium and medium is not nigh.Medium.LAN else ""
        verb = "is back" if person.was_lost else "joined"
        self._voice.say(f"{self._voice.title(person)} {verb}{over}.", "good")
        person.was_lost = self._was_expelled = False

    def departed(self, person: Person, reason: nigh.Reason, message: str) -> None:
        if reason is nigh.Reason.CLOSED:
            return
        self._voice.record("left", person, reason=spelling(reason), message=message)
        who = self._voice.title(person)
        person.was_lost = reason in (nigh.Reason.LOST, nigh.Reason.TIMED_OUT)
        match reason:
            case nigh.Reason.LEFT:
                self._voice.say(f"{who} left.", "dim")
            case nigh.Reason.DROPPED:
                self._voice.say(f"{who} was dropped from the chat.", "warning")
            case nigh.Reason.EXPELLED:
                if not self._was_expelled:  # The event comes for each member.
                    self._voice.say("You were dropped from the chat.", "warning")
                self._was_expelled = True
            case _:
                self._voice.say(f"{who} is gone: {message}", "warning")

    def failed(self, person: Person, reason: nigh.Reason, message: str) -> None:
        if reason in REFUSALS:
            self._voice.record("rejected", person, reason=spelling(reason), message=message)
        else:
            self._voice.record("failed", person, reason=spelling(reason), error=message)
        who = self._voice.title(person)
        sentences = {
            nigh.Reason.DECLINED: f"You declined {who}.",
            nigh.Reason.REJECTED: f"{who} declined.",
            nigh.Reason.CLOSED: f"The invitation with {who} is canceled.",
            nigh.Reason.LEFT: f"{who} canceled the invitation.",
            nigh.Reason.TIMED_OUT: f"The invitation with {who} timed out.",
        }
        self._voice.say(sentences.get(reason, f"{who} did not join: {message}"), "warning")
