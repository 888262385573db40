"""What a typed line does."""

import argparse
import asyncio
import os
import shlex
from collections.abc import Awaitable, Callable

import nigh

from ..addresses import resolve
from ..exits import Failure
from ..keyboard import Keyboard
from ..values import host_and_port
from .files import Files
from .people import Person
from .questions import Question, Questions
from .room import Room
from .voice import Voice

# Each command's argument, and what it does.
USAGE = {
    "/who": ("", "list who is here and who is nearby"),
    "/invite": ("WHO", "invite by name or number, all, or HOST:PORT"),
    "/accept": ("", "answer the open question with yes, as y does"),
    "/decline": ("", "answer it with no, as n does"),
    "/send": ("PATH", "offer a file to everyone here"),
    "/cancel": ("", "withdraw your invitations and stop all files"),
    "/visible": ("on|off", "let others find and invite you, or not"),
    "/drop": ("WHO", "remove someone from the chat, for everyone"),
    "/leave": ("", "leave these people, and stay in the room"),
    "/help": ("", "show this list"),
    "/quit": ("", "leave and exit, as Ctrl-D does"),
}
_ANSWERS = {"y": True, "yes": True, "n": False, "no": False}
_ROOM_SECONDS = 5.0


class Commands:
    def __init__(self, room: Room, files: Files, questions: Questions, voice: Voice) -> None:
        self.room = room
        self.questions = questions
        self._people = room.people
        self._files = files
        self._voice = voice

    async def read(self, keyboard: Keyboard) -> None:
        """For a terminal that only gives whole lines."""
        self.questions.on_show = keyboard.discard_typed
        while (line := await keyboard.line()) is not None:
            if not await self.run(line, self.questions.current, echoes=False):
                return

    async def run(self, line: str, seen: Question | None, echoes: bool = True) -> bool:
        """`seen` is the question that was open when the line was begun. False means quit."""
        word, _, argument = line.strip().partition(" ")
        word = word.lower()
        try:
            if word in _ANSWERS and not argument and (seen or self.questions.is_pausing):
                self.questions.answer(seen, _ANSWERS[word])
            elif word in ("/accept", "/decline"):
                self.questions.answer(seen, word == "/accept")
            elif word in ("/quit", "/exit"):
                return False
            elif word in USAGE:
                command: Callable[[str], Awaitable[None]] = getattr(self, f"_{word[1:]}")
                await command(argument.strip())
            elif word.startswith("/") and not word.startswith("//"):
                raise Failure(
                    f"{word} is no command: see /help. To say it, begin with two slashes."
                )
            elif word:
                await self._talk(line.strip()[1:] if word.startswith("//") else line, echoes)
        except nigh.QueueFullError:
            self._voice.reply("Not sent: someone here has stopped reading. Try again.", "bad")
        except (Failure, nigh.NighError) as error:
            text = str(error)
            self._voice.reply(text[:1].upper() + text[1:], "bad")
        return True

    def _audience(self) -> list[Person]:
        if not (members := self._people.members):
            raise Failure("not sent: nobody else is here yet. /who lists those you can invite.")
        return members

    async def _talk(self, text: str, echoes: bool) -> None:
        if echoes:
            self._voice.message(self._people.me, text, is_own=True)
        self._audience()
        await self.room.session.send(text, timeout=_ROOM_SECONDS)

    async def _help(self, _: str) -> None:
        for name, (argument, summary) in USAGE.items():
            self._voice.reply(f"{f'{name} {argument}':16} {summary}")

    async def _who(self, _: str) -> None:
        port = f", on port {self.room.port}" if self.room.port else ""
        self._voice.reply(f"{'':3}  {'you':7}  {self._people.title(self._people.me)}{port}")
        for person in self._people.everyone:
            place = "here" if person.is_member else "nearby" if person.is_stranger else "joining"
            self._voice.reply(f"{person.number:3}  {place:7}  {self._people.title(person)}")
        if not self._people.everyone:
            self._voice.reply(f"Nobody is nearby. {self.room.advice()}")

    async def _invite(self, words: str) -> None:
        invitable = self._people.invitable
        if words.lower() != "all" or not invitable:
            try:
                invitable = [self._people.choose(words, invitable, "that you can invite")]
            except Failure:
                if ":" not in words:
                    raise
                return await self._invite_address(words)
        for person in invitable:
            is_there = self.room.invite(person)
            who = self._people.title(person)
            self._voice.reply(f"Inviting {who}." if is_there else f"{who} has just gone.", "dim")

    async def _invite_address(self, words: str) -> None:
        try:
            host, port = host_and_port(words)
        except argparse.ArgumentTypeError as error:
            raise Failure(str(error)) from None
        self.room.invite_address(await asyncio.to_thread(resolve, host, port))
        self._voice.reply(f"Inviting {words}.", "dim")

    async def _send(self, words: str) -> None:
        if not words:
            raise Failure("say which file: /send PATH. Tab completes it.")
        await self._files.send(_path(words), self._audience())

    async def _cancel(self, _: str) -> None:
        withdrawn = [
            self.room.session.cancel_invitation(each.peer) for each in self._people.everyone
        ]
        if not self._files.cancel_all() and not any(withdrawn):
            raise Failure("no invitation or file is under way")

    async def _visible(self, words: str) -> None:
        choices = {"on": True, "off": False, "": not self.room.is_visible}
        if words.lower() not in choices:
            raise Failure("say /visible on or /visible off")
        self.room.set_visible(choices[words.lower()])
        if self.room.is_visible:
            self._voice.reply("You are visible: others can find and invite you.")
        else:
            self._voice.reply("You are hidden: nobody new can find or invite you.")

    async def _drop(self, words: str) -> None:
        if not words:
            raise Failure("say whom: /drop NAME")
        self.room.session.drop(self._people.choose(words, self._people.members, "here").peer)

    async def _leave(self, _: str) -> None:
        await self.room.leave(is_patient=False)
        self._voice.reply("You have left. You can invite, or be invited, again.")


def _path(words: str) -> str:
    """As it was typed or, if there is no such file, as a terminal quotes one that is dropped in."""
    if "\0" in words:
        raise Failure("a path cannot contain a NUL character")
    if os.path.lexists(path := os.path.expanduser(words)):
        return path
    try:
        [unquoted] = shlex.split(words)
    except ValueError:
        return path
    return os.path.expanduser(unquoted)
