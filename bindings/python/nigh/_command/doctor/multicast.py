"""Whether mDNS comes back on a link, and whether anybody else is heard there.

The kernel loops a multicast back through the firewall's input rules, as if it had come from the
link. It never leaves the machine on that way, so only another device's packet vouches for the
network.
"""

import asyncio
import contextlib
import dataclasses
import re
import socket
from collections.abc import Sequence

import nigh

from ..common import deadline_after, next_event
from ..report import MDNS_PORT
from .ear import Ear
from .findings import Finding, Verdict
from .interfaces import Interface

# A responder delays a shared answer by up to 120 ms, and Wi-Fi holds multicast for a beacon or two.
_LISTENING_SECONDS = 0.6
_FINDING_SECONDS = 5
_FAMILIES = {socket.AF_INET: "IPv4", socket.AF_INET6: "IPv6"}
_PATTERN_SIGNS = re.compile(r"^!|[*,\s\ufffd]")


@dataclasses.dataclass
class _Hearing:
    """By the names of the families."""

    returned: list[str] = dataclasses.field(default_factory=list)
    dropped: list[str] = dataclasses.field(default_factory=list)
    unsent: dict[str, OSError] = dataclasses.field(default_factory=dict)
    untried: dict[str, OSError] = dataclasses.field(default_factory=dict)
    neighbours: dict[str, int] = dataclasses.field(default_factory=dict)


async def check_multicast(
    link: Interface, own_hosts: set[str], service: str, allow: Sequence[str]
) -> list[Finding]:
    """`service` is being advertised on the link, and `allow` opens the firewall for mDNS."""
    hearing = await _listen(link, own_hosts)
    found = await _finds_itself(link, service) if hearing.returned else False
    findings = [_judge(link, hearing, found, allow)]
    if not link.is_loopback and (hearing.returned or hearing.neighbours):
        findings.append(_judge_neighbours(link, hearing))
    return findings


async def _listen(link: Interface, own_hosts: set[str]) -> _Hearing:
    hearing = _Hearing()
    ears = {}
    with contextlib.ExitStack() as opened:
        for family, title in _FAMILIES.items():
            if address := next((each for each in link.addresses if each.family == family), None):
                errors = hearing.untried
                try:
                    ear = opened.enter_context(Ear(link, address))
                    errors = hearing.unsent
                    ear.ask()
                    ears[title] = ear
                except OSError as error:
                    errors[title] = error
        await asyncio.sleep(_LISTENING_SECONDS)
        for title, ear in ears.items():
            speakers = ear.speakers()
            if others := speakers - own_hosts:
                hearing.neighbours[title] = len(others)
            came_back = any(each.host in speakers for each in link.addresses)
            (hearing.returned if came_back else hearing.dropped).append(title)
    return hearing


async def _finds_itself(link: Interface, service: str) -> bool | None:
    """None if the library could not be asked about this link alone."""
    if _PATTERN_SIGNS.search(link.name):
        return None
    with contextlib.suppress(nigh.NighError):
        finder = nigh.AsyncConnectionManager(service, interfaces=link.name, mediums=nigh.Medium.LAN)
        async with finder:
            finder.start_discovery()
            deadline = deadline_after(_FINDING_SECONDS)
            while event := await next_event(finder, deadline):
                if isinstance(event, nigh.PeerFound):
                    return True
            return False
    return None


def _judge(link: Interface, hearing: _Hearing, found: bool | None, allow: Sequence[str]) -> Finding:
    def finding(verdict: Verdict, message: str, fix: Sequence[str] = ()) -> Finding:
        facts = {"interface": link.name, "families": [each.lower() for each in hearing.returned]}
        return Finding("multicast", verdict, f"{link.name}: {message}", fix, facts)

    # Every peer speaks IPv4, so the loss of IPv6 alone hides few.
    gravity = Verdict.WARNING if "IPv4" in hearing.returned else Verdict.FAILED
    if hearing.unsent:
        cause = next(iter(hearing.unsent.values())).strerror
        return finding(
            gravity,
            f"mDNS cannot be sent over {' or '.join(hearing.unsent)}: {cause}",
            [f"let UDP {MDNS_PORT} out in the firewall, or allow the local network in the VPN"],
        )
    if blocked := [each for each in hearing.dropped if each not in hearing.neighbours]:
        message = f"mDNS does not come back over {' or '.join(blocked)}"
        return finding(gravity, f"{message}: this machine's firewall drops it", allow)
    if hearing.dropped:
        message = "other devices' mDNS comes in, but this machine's own does not come back"
        return finding(Verdict.WARNING, f"{message} over {' or '.join(hearing.dropped)}", allow)
    if hearing.untried or not hearing.returned:
        causes = (f"{title}: {error.strerror}" for title, error in hearing.untried.items())
        cause = ", ".join(causes) or "its addresses have gone"
        return finding(Verdict.UNKNOWN, f"could not tell whether mDNS comes back ({cause})")
    message = f"mDNS comes back over {' and '.join(hearing.returned)}"
    if found is False:
        fix = [*allow, "NIGH_LOG=debug shows what nigh hears"]
        return finding(Verdict.FAILED, f"{message}, but nigh does not find itself", fix)
    return finding(Verdict.OK, f"{message}, and nigh finds itself" if found else message)


def _judge_neighbours(link: Interface, hearing: _Hearing) -> Finding:
    # A device may speak in both families.
    count = max(hearing.neighbours.values(), default=0)
    facts = {"interface": link.name, "devices": count}
    if count:
        devices = "1 other device" if count == 1 else f"{count} other devices"
        return Finding(
            "neighbors", Verdict.OK, f"{link.name}: heard mDNS from {devices}", (), facts
        )
    return Finding(
        "neighbors",
        Verdict.UNKNOWN,
        f"{link.name}: could not tell whether the network carries multicast: nobody else was heard",
        [
            "put both devices on one network, and not a guest network that isolates its clients",
            "or do without multicast: nigh send --address HOST:PORT",
        ],
        facts,
    )
