"""`nigh chat`"""

import os

import nigh

from ..addresses import resolve_at_start
from ..common import first_of, network_options
from ..exits import Exit
from ..folders import prepare_directory
from ..keyboard import Keyboard, terminal
from ..memory import Memory
from ..options import Options
from ..report import Report
from .commands import Commands
from .files import Files
from .people import People
from .piped import answer_questions, send_lines
from .questions import Questions
from .room import Room
from .voice import Interactive, Voice


async def chat(options: Options, report: Report) -> Exit:
    nigh.AsyncSession.validate_service_type(options.room)
    is_piped = not os.isatty(0)
    memory = Memory(options, report)
    answers = terminal(bool(memory.peers())) if is_piped and not options.yes else None
    directory = prepare_directory(options.dir) if options.dir is not None else None
    addresses = resolve_at_start(*options.address) if options.address else []
    name = options.name.strip() or None
    async with nigh.AsyncSession(options.room, name, **network_options(options)) as session:
        people = People(session.local_peer)
        voice = Voice(report, people)
        questions = Questions(voice, assumes_yes=options.yes)
        files = Files(session, voice, questions, directory)
        room = Room(session, options, people, voice, questions, files, memory)
        room.open(addresses)
        commands = Commands(room, files, questions, voice)

        async def talk() -> Exit:
            if is_piped:
                questioning = [answer_questions(answers, questions)] if answers else []
                status = await first_of(send_lines(room, options), *questioning)
            else:
                voice.say("Type to talk. /help lists the commands, and Ctrl-D leaves.", "dim")
                if isinstance(report, Interactive):
                    await report.converse(commands, lambda: [*files.status(), room.status()])
                else:
                    await commands.read(Keyboard(0))
                status = Exit.DONE
            await room.leave(is_patient=is_piped)
            return status

        return await first_of(talk(), room.follow())
