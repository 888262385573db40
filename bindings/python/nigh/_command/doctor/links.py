"""Which links the library uses, and why it leaves the others out."""

import os
from collections.abc import Sequence

from ..options import Options
from .findings import Finding, Verdict
from .interfaces import Interface

_NAMES_SHOWN = 8


def check_links(
    used: Sequence[Interface], unused: Sequence[Interface], options: Options, is_impaired: bool
) -> list[Finding]:
    """`is_impaired` says that the library has a trouble of its own, which may cost it links."""
    findings = [_in_use(link) for link in used]
    patterns = _patterns(options)
    groups: dict[tuple[str, str], list[str]] = {}
    for link in unused:
        groups.setdefault(_obstacle(link, patterns, is_impaired), []).append(link.name)
    for (cause, fix), names in groups.items():
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        message = f"{', '.join(names[:_NAMES_SHOWN])}{more}: {cause}"
        fixes = [fix] if fix else []
        findings.append(Finding("unused", Verdict.NOTE, message, fixes, {"interfaces": names}))

    if used and all(link.is_loopback for link in used):
        is_meant = {each.strip().lower() for each in patterns} == {used[0].name}
        findings.append(
            Finding(
                "network",
                Verdict.NOTE if is_meant else Verdict.MISSING,
                "only loopback is in use, so only programs on this machine are found on the LAN",
                [] if is_meant else ["join the other device's network, by Wi-Fi or by cable"],
            )
        )
    return findings


def _in_use(link: Interface) -> Finding:
    addresses = [str(each) for each in link.addresses]
    facts = {"interface": link.name, "addresses": addresses}
    return Finding("link", Verdict.OK, f"{link.name}: {', '.join(addresses)}", (), facts)


def _patterns(options: Options) -> list[str]:
    return options.interfaces or os.environ.get("NIGH_INTERFACES", "").replace(",", " ").split()


def _obstacle(link: Interface, patterns: Sequence[str], is_impaired: bool) -> tuple[str, str]:
    """The library has already left the link out. This only finds words for that."""
    if link.is_port:
        return "part of a bridge or a bond, which is used in its place", ""
    if not link.is_up:
        return "down", "if you need it: sudo ip link set NAME up"
    if not link.has_carrier:
        return "not connected", "if you need it, plug in its cable or join a Wi-Fi network"
    if not link.has_multicast:
        return "no multicast, as with most VPNs", "reach a peer there with --address and --port"
    if not link.addresses:
        return "no address", "if you need it, check DHCP or give it one"
    if patterns and not is_impaired:
        return "not chosen", "if you need it, change --interface or NIGH_INTERFACES"
    cause = "left out by the mdns fault below" if is_impaired else "not ready when nigh started"
    return f"not chosen, or {cause}" if patterns else cause, ""
