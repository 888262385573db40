"""`nigh scan`"""

import nigh

from .common import Manager, deadline_after
from .exits import Exit
from .options import Options
from .report import Report
from .search import nobody_found


async def scan(options: Options, report: Report) -> Exit:
    found = False
    async with Manager(options) as manager:
        manager.start_discovery()
        report.note(f"Looking for receivers of {options.service}. Ctrl-C stops.")
        deadline = deadline_after(options.timeout)
        while event := await manager.next_event(deadline):
            found |= isinstance(event, nigh.PeerFound)
            report.event(event)
    if not found:
        raise nobody_found("nobody was found")
    return Exit.DONE
