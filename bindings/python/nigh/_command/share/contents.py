"""What the command line says to send."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator

import nigh

from ..entries import EmptyFolder, File, Unsendable, entries
from ..exits import Failure
from ..keyboard import readable
from ..options import STDIN, Options
from ..report import Report

Content = nigh.ShareFile | nigh.ShareText
_CHUNK = 1 << 20


@contextlib.asynccontextmanager
async def contents(options: Options, report: Report) -> AsyncIterator[list[Content]]:
    if not options.texts and STDIN not in options.paths:
        _require_a_file(options.paths, report)
    with contextlib.ExitStack() as stack:
        items: list[Content] = [nigh.ShareText(text) for text in options.texts]
        for path in options.paths:
            if path == STDIN:
                report.note("Reading stdin to its end, since an offer states its size.")
                items.append(nigh.ShareFile(await _spool(stack), options.stdin_name or "stdin"))
            else:
                items.append(nigh.ShareFile(path))
        yield items


def _require_a_file(paths: list[str], report: Report) -> None:
    """Looking now spares both people a search for nothing."""
    causes = []
    for entry in (entry for path in paths for entry in entries(path, file_links=False)):
        match entry:
            case File():
                return
            case Unsendable(path, cause):
                causes.append(f"cannot send {path}: {cause}")
            case EmptyFolder(path):
                causes.append(f"cannot send {path}: it is an empty folder")
    for cause in causes:
        report.failure(cause)
    raise Failure("there is nothing to send")


async def _spool(stack: contextlib.ExitStack) -> str:
    """The copy has no name, so not even a kill leaves it behind."""
    try:
        spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with open(spool.fileno(), "wb", closefd=False) as file:
            while True:
                await readable(0)
                if not file.write(os.read(0, _CHUNK)):
                    return f"/proc/self/fd/{spool.fileno()}"
    except OSError as error:
        raise Failure(
            f"cannot copy stdin to a temporary file: {error.strerror}. TMPDIR says where that goes."
        ) from None
