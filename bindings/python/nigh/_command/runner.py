"""Runs a verb, and turns whatever ends it into an exit status."""

import asyncio
import contextlib
import fcntl
import importlib
import io
import logging
import os
import select
import signal
import stat
import sys

import nigh

from .common import first_of
from .exits import Exit, Failure
from .options import Options
from .report import JSONReport, Report

_SIGNALLED = 128


def run(options: Options) -> int:
    _prepare_streams()
    report = _report(options)
    try:
        with contextlib.closing(report):
            return asyncio.run(_supervise(options, report))
    except BrokenPipeError:
        status = _SIGNALLED + signal.SIGPIPE
    except OSError as error:
        status = Exit.FAILED
        with contextlib.suppress(OSError):
            print(f"nigh: {error.strerror or error}", file=sys.stderr)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # asyncio has put back Python's handler.
    _discard_stdout()  # Python flushes it once more on the way out.
    return status


def _report(options: Options) -> Report:
    """Imports only what it needs, since rich and prompt_toolkit are slow to import."""
    if options.quick_share and options.json:
        from .share.report import ShareJSONReport

        return ShareJSONReport()
    if options.json:
        return JSONReport()
    if options.quick_share:
        from .share.screen import ShareScreen

        return ShareScreen()
    if options.verb == "chat" and os.isatty(0) and os.isatty(1) and _is_capable_terminal():
        from .chat.terminal import Terminal

        return Terminal()
    from .screen import Screen

    return Screen()


def _is_capable_terminal() -> bool:
    return os.environ.get("TERM", "dumb").lower() not in ("", "dumb", "unknown")


async def _supervise(options: Options, report: Report) -> int:
    layer = ".share" if options.quick_share and options.verb != "scan" else ""
    verb = getattr(importlib.import_module(f"{layer}.{options.verb}", __package__), options.verb)
    if "NIGH_LOG" in os.environ:  # Then the library writes to stderr by itself.
        logging.getLogger("nigh").addHandler(logging.NullHandler())
    else:
        logging.getLogger("nigh").addHandler(_LogToReport(report))
    try:
        status: int = await first_of(_interruption(), verb(options, report))
    except Failure as failure:
        report.failure(str(failure))
        return failure.status
    except nigh.NighError as error:
        report.failure(str(error))
        return Exit.USAGE if isinstance(error, ValueError) else Exit.FAILED
    return status


async def _interruption() -> int:
    """Returns when a signal comes or stdout loses its reader, with the shell's usual status."""
    loop = asyncio.get_running_loop()
    causes: asyncio.Queue[int] = asyncio.Queue()
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in (signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])):
        loop.add_signal_handler(number, causes.put_nowait, number)
        signal.signal(number, _unblock_stdout)  # The loop still hears of it, by its descriptor.
    # The writing end of a pipe polls as readable only once it is broken.
    is_pipe = stat.S_ISFIFO(os.fstat(1).st_mode)
    if is_pipe and fcntl.fcntl(1, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY:
        loop.add_reader(1, causes.put_nowait, signal.SIGPIPE)
    try:
        return _SIGNALLED + await causes.get()
    finally:
        loop.remove_reader(1)


def _unblock_stdout(*_: object) -> None:
    """The loop cannot act on a signal while it is stuck writing to a reader that has stalled."""
    if not select.select([], [1], [], 0)[1]:
        _discard_stdout()


def _discard_stdout() -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)


def _prepare_streams() -> None:
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:  # It was closed, and a socket must not get its number.
            os.dup2(os.open(os.devnull, os.O_RDWR), fd)
            setattr(sys, name, os.fdopen(fd, "w" if fd else "r"))
        elif fd and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


class _LogToReport(logging.Handler):
    def __init__(self, report: Report) -> None:
        super().__init__()
        self._report = report
        self._loop = asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(self._report.warning, record.getMessage())
