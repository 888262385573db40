"""The LAN, as a real advertiser finds it."""

import asyncio
import contextlib

import nigh

from ..common import deadline_after, next_event
from ..mediums import named
from ..options import Options
from .findings import Examination, Finding, Verdict
from .firewall import MDNS, active_firewalls, check_firewall, opening
from .interfaces import list_interfaces
from .journal import Journal
from .links import check_links
from .multicast import check_multicast
from .rfkill import check_rfkill

_ADVERTISING_SECONDS = 5
_IN_USE = "using the interface "
_NO_LINK = "no network interface"


async def examine_lan(service: str, options: Options, journal: Journal) -> Examination:
    findings: list[Finding] = []
    async with contextlib.AsyncExitStack() as managers:

        async def advertise(port: int) -> nigh.AsyncConnectionManager:
            manager = nigh.AsyncConnectionManager(
                service, port=port, interfaces=options.interfaces, mediums=nigh.Medium.LAN
            )
            await managers.enter_async_context(manager)
            manager.start_advertising("nigh doctor")
            return manager

        try:
            try:
                advertiser = await advertise(options.port)
                if options.port:
                    findings.append(Finding("port", Verdict.OK, f"TCP {options.port} is free"))
            except nigh.NighError as error:
                if not options.port:
                    raise
                advertiser = await advertise(0)  # If this works, the port was at fault.
                findings.append(Finding.from_library("port", Verdict.FAILED, str(error)))
        except nigh.NighError as error:
            findings = [Finding.from_library("network", Verdict.MISSING, str(error))]
        else:
            findings = await _check(advertiser, service, options, journal) + findings
    return Examination(findings, was_named=nigh.Medium.LAN in named(options))


async def _check(
    advertiser: nigh.AsyncConnectionManager, service: str, options: Options, journal: Journal
) -> list[Finding]:
    names, errors = await _start_of(advertiser, journal)
    interfaces = list_interfaces()
    used = [each for each in interfaces if each.name in names]
    unused = [each for each in interfaces if each.name not in names]

    troubles = []
    for error in errors:
        journal.dismiss(error.message)
        troubles.append(_trouble(error))
    is_impaired = any(each.check == "mdns" for each in troubles)
    findings = check_links(used, unused, options, is_impaired) + troubles
    has_network = any(not each.is_loopback for each in used)
    findings += check_rfkill("wlan", Verdict.NOTE if has_network else Verdict.WARNING)

    firewalls = active_firewalls()
    allow = opening(firewalls, MDNS)
    own_hosts = {address.host for each in interfaces for address in each.addresses}
    probes = (check_multicast(link, own_hosts, service, allow) for link in used)
    for link_findings in await asyncio.gather(*probes):
        findings += link_findings
    return [*findings, check_firewall(firewalls, options.port)]


async def _start_of(
    advertiser: nigh.AsyncConnectionManager, journal: Journal
) -> tuple[list[str], list[nigh.MediumError]]:
    """The names of the links that it uses, and its errors."""
    errors = []
    is_advertising = False
    deadline = deadline_after(_ADVERTISING_SECONDS)
    while event := await next_event(advertiser, deadline):
        is_advertising |= isinstance(event, nigh.Advertising)
        if isinstance(event, nigh.MediumError):
            errors.append(event)
        # With no link, `Advertising` comes at once, and ahead of the error that says why.
        if is_advertising and (errors or journal.take(_IN_USE)):
            break
    return journal.take(_IN_USE), errors


def _trouble(error: nigh.MediumError) -> Finding:
    if error.message.startswith(_NO_LINK):
        fix = ["join a network, or change --interface or NIGH_INTERFACES"]
        return Finding("network", Verdict.MISSING, error.message.rpartition("; ")[0], fix)
    is_partial = error.status is nigh.Status.EXHAUSTED
    verdict = Verdict.WARNING if is_partial else Verdict.FAILED
    return Finding.from_library("mdns", verdict, error.message)
