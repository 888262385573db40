"""A chat whose stdin is not a terminal: each line is a message."""

import asyncio
import contextlib
import os
from typing import NoReturn

import nigh

from ..common import first_of
from ..exits import Exit, Failure
from ..flags import SEARCH_SECONDS
from ..keyboard import Keyboard
from ..options import Options
from ..report import REFUSALS
from .questions import Questions
from .room import Room

# Who joins one member meets the others a moment later, and the first line should reach them all.
_SETTLING_SECONDS = 0.5
_LONGEST_SETTLING_SECONDS = 5.0
_BYTE_ORDER_MARK = "\ufeff".encode()


async def send_lines(room: Room, options: Options) -> Exit:
    """Holds the first line until someone has joined, and ends with stdin."""
    return await first_of(_pump(room, options), _end_if_in_vain(room), _end_if_alone(room, options))


async def answer_questions(keyboard: Keyboard, questions: Questions) -> NoReturn:
    shown = asyncio.Event()

    def on_show() -> None:
        keyboard.discard_typed()
        shown.set()

    questions.on_show = on_show
    while True:
        while not questions.current:
            shown.clear()
            await shown.wait()
        answer = await keyboard.line()
        questions.answer(questions.current, (answer or "").lower() in ("y", "yes"))


async def _pump(room: Room, options: Options) -> Exit:
    if os.path.samestat(os.fstat(0), os.stat(os.devnull)):
        await _forever()  # With nothing to say, it listens until it is stopped.
    stdin = Keyboard(0)
    is_first = True
    while (line := await stdin.raw_line(nigh.LIMIT_SESSION_MESSAGE + 2)) is not None:
        if is_first:
            await _wait_for_company(room, options.timeout or SEARCH_SECONDS)
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(_settle(room), _LONGEST_SETTLING_SECONDS)
            line, is_first = line.removeprefix(_BYTE_ORDER_MARK), False
        if len(line := line.removesuffix(b"\r")) > nigh.LIMIT_SESSION_MESSAGE:
            await room.leave(is_patient=True)
            raise Failure(
                f"a line is longer than {nigh.LIMIT_SESSION_MESSAGE} bytes: send it as a file"
            )
        await room.session.send(line)
    return Exit.DONE


async def _end_if_in_vain(room: Room) -> NoReturn:
    while not room.is_in_vain:
        await room.next_change()
    status = Exit.REJECTED if room.setback in REFUSALS else Exit.FAILED
    raise Failure("the invitation failed, so nothing was sent", status)


async def _end_if_alone(room: Room, options: Options) -> NoReturn:
    if options.timeout:
        await _wait_for_company(room, options.timeout)
    await _forever()


async def _forever() -> NoReturn:
    while True:
        await asyncio.Event().wait()


async def _wait_for_company(room: Room, seconds: float) -> None:
    """An invitation that is under way gets the time that it needs."""

    async def company() -> None:
        while not room.has_had_company:
            await room.next_change()

    while not room.has_had_company:
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(company(), seconds)
        if not room.has_had_company and all(each.is_stranger for each in room.people.everyone):
            if room.setback in REFUSALS:
                raise Failure("the invitation was declined, so nothing was sent", Exit.REJECTED)
            raise Failure(f"nobody joined within {seconds:g} s. {room.advice()}", Exit.NOBODY)


async def _settle(room: Room) -> None:
    while True:
        before = len(room.people.members)
        await asyncio.sleep(_SETTLING_SECONDS)
        is_joining = any(each.state is nigh.PeerState.CONNECTING for each in room.people.everyone)
        if len(room.people.members) == before and not is_joining:
            return
