"""`nigh scan`"""

import nigh

from .common import Manager, Share, deadline_after
from .exits import Exit
from .options import Options
from .report import Report
from .search import looking, nobody_found


async def scan(options: Options, report: Report) -> Exit:
    found = False
    async with (Share if options.quick_share else Manager)(options) as finder:
        finder.start_discovery()
        report.note(f"{looking(options)} Ctrl-C stops.")
        deadline = deadline_after(options.timeout)
        while event := await finder.next_event(deadline):
            found |= isinstance(event, nigh.PeerFound)
            report.event(event)
    if not found:
        raise nobody_found("nobody was found", options)
    return Exit.DONE
