"""`nigh doctor`"""

import asyncio
import os

import nigh

from ..common import network_options
from ..exits import Exit
from ..mediums import named, uses_lan
from ..options import Options
from ..report import Report
from .bluetooth import examine_bluetooth
from .findings import Examination, Finding, Verdict
from .journal import Journal
from .lan import examine_lan
from .output import show


async def doctor(options: Options, report: Report) -> Exit:
    # No other run, and no real program, is met under this ID.
    service = f"nigh.doctor.{os.urandom(8).hex()}"
    settings = network_options(options)
    del settings["state_directory"]  # With one, a manager would put back a renamed adapter.
    with Journal() as journal:
        # This one stays idle. It has the library judge the flags and the environment.
        async with nigh.AsyncConnectionManager(service, **settings):
            examinations = await _examine(service, options, journal)

    # A machine that has neither medium fails for the LAN, which comes first.
    last_resort = None if any(each.is_present for each in examinations) else examinations[0]
    findings = [
        finding.settled(is_needed=each.was_named or each is last_resort)
        for each in examinations
        for finding in each.findings
    ]
    findings += [Finding.from_library("log", Verdict.WARNING, each) for each in journal.untold()]
    show(findings, report)
    return Exit.FAILED if any(each.verdict is Verdict.FAILED for each in findings) else Exit.DONE


async def _examine(service: str, options: Options, journal: Journal) -> list[Examination]:
    tasks = []
    if uses_lan(options):
        tasks.append(asyncio.create_task(examine_lan(service, options, journal)))
    if named(options) != {nigh.Medium.LAN}:
        tasks.append(asyncio.create_task(examine_bluetooth(service, options, journal)))
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
