"""Who is nearby and who is in the chat, and how each is told from a namesake."""

import itertools
from dataclasses import dataclass

import nigh

from ..exits import Failure
from ..text import folded


@dataclass(eq=False)
class Person:
    peer: nigh.Peer
    number: int
    """Never given to another, so a command means what the user saw."""
    is_nearby: bool = False
    state: nigh.PeerState = nigh.PeerState.NOT_CONNECTED
    was_lost: bool = False
    retries: int = 0

    @property
    def is_member(self) -> bool:
        return self.state is nigh.PeerState.CONNECTED

    @property
    def is_stranger(self) -> bool:
        return self.state is nigh.PeerState.NOT_CONNECTED


class People:
    def __init__(self, local_peer: nigh.Peer) -> None:
        self.me = Person(local_peer, 0)
        self._known: dict[int, Person] = {}
        self._numbers = itertools.count(1)

    @property
    def everyone(self) -> list[Person]:
        return list(self._known.values())

    @property
    def members(self) -> list[Person]:
        return [person for person in self._known.values() if person.is_member]

    @property
    def invitable(self) -> list[Person]:
        return [each for each in self._known.values() if each.is_nearby and each.is_stranger]

    def meet(self, peer: nigh.Peer) -> Person:
        """The person for `peer`, under its latest name."""
        if peer.id not in self._known:
            self._known[peer.id] = Person(peer, next(self._numbers))
        person = self._known[peer.id]
        person.peer = peer if peer.name else person.peer
        return person

    def tidy(self, person: Person) -> None:
        if person.is_stranger and not person.is_nearby:
            self._known.pop(person.peer.id, None)

    def title(self, person: Person) -> str:
        """The name, with the number if it could be taken for another's."""
        name = person.peer.name.strip()
        others = (each for each in (self.me, *self._known.values()) if each is not person)
        is_plain = name and "#" not in name and not name.isdecimal()
        if person is self.me or (
            is_plain and all(folded(each.peer.name) != folded(name) for each in others)
        ):
            return name
        return f"{name or 'someone'}#{person.number}"

    def choose(self, words: str, among: list[Person], who: str) -> Person:
        """By number, title or name. `who` describes those that can be chosen."""
        wanted = folded(words)
        matches = [
            each
            for each in among
            if wanted in (str(each.number), f"#{each.number}", folded(self.title(each)))
        ] or [each for each in among if wanted in ("", folded(each.peer.name))]
        if len(matches) == 1:
            return matches[0]
        if matches:
            choices = ", ".join(f"{each.number} for {self.title(each)}" for each in matches)
            raise Failure(f"say which: {choices}")
        raise Failure(f"nobody {who}{f' is called {words}' if wanted else ''}. /who lists them.")
