"""Lines of input, read without holding up the event loop."""

import asyncio
import contextlib
import os
import termios

from .exits import Exit, Failure
from .memory import Memory
from .options import STDIN, Options

_LONGEST_LINE = 4096


class Keyboard:
    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._pending = b""
        self.is_terminal = os.isatty(fd)

    def discard_typed(self) -> None:
        """What a person typed before seeing a question is no answer to it."""
        if self.is_terminal:
            self._pending = b""
            with contextlib.suppress(termios.error):
                termios.tcflush(self._fd, termios.TCIFLUSH)

    async def line(self) -> str | None:
        """The next line without the space around it, or None at the end."""
        line = await self.raw_line(_LONGEST_LINE)
        return None if line is None else line.decode("utf-8-sig", errors="replace").strip()

    async def raw_line(self, longest: int) -> bytes | None:
        """The next line without its line feed. It stops reading once it has `longest` bytes."""
        while b"\n" not in self._pending and len(self._pending) < longest:
            if not (more := await self._read()):
                if not self._pending:
                    return None
                break
            self._pending += more
        line, _, self._pending = self._pending.partition(b"\n")
        return line

    async def _read(self) -> bytes:
        await readable(self._fd)
        try:
            return os.read(self._fd, _LONGEST_LINE)
        except OSError:  # As under nohup, or after the terminal has gone.
            return b""


async def readable(fd: int) -> None:
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    try:
        loop.add_reader(fd, ready.set)
    except PermissionError:  # A file cannot be polled, and never blocks.
        return await asyncio.sleep(0)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(fd)


def sender_keyboard(options: Options, memory: Memory) -> Keyboard | None:
    """Where a sender's answers come from, if it asks at all."""
    if options.yes:
        return None
    if STDIN not in options.paths:
        return Keyboard(0)
    return terminal(is_optional=options.qr or bool(memory.peers()))


def terminal(is_optional: bool) -> Keyboard:
    """For questions, when stdin carries data. A scanned code or a remembered peer asks none."""
    try:
        return Keyboard(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        if is_optional:
            return Keyboard(os.open(os.devnull, os.O_RDONLY))
        raise Failure(
            "stdin carries the data, and there is no terminal to confirm the code on: "
            "run it in one, or pass --yes",
            Exit.USAGE,
        ) from None
