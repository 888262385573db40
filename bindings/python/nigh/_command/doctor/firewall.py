"""The ports to open, and the commands that open them. Only root may read the rules."""

import re
from pathlib import Path

from ..report import MDNS_PORT
from .findings import Finding, Verdict
from .system import command_line, read

MDNS = f"{MDNS_PORT}/udp"
_EXAMPLE_PORT = 4000
_UFW_SETTINGS = Path("/etc/ufw/ufw.conf")
_UFW_ENABLED = re.compile(r"""^\s*ENABLED=["']?yes\b""", re.IGNORECASE | re.MULTILINE)


def active_firewalls() -> list[str]:
    signs = {
        "ufw": _UFW_ENABLED.search(read(_UFW_SETTINGS) or ""),
        "firewalld": command_line("firewalld"),
    }
    return [name for name, sign in signs.items() if sign]


def opening(active: list[str], *ports: str) -> list[str]:
    """The command for each active firewall, or for both if neither is known to be."""
    flags = " ".join(f"--add-port={port}" for port in ports)
    commands = {
        "ufw": " && ".join(f"sudo ufw allow {port}" for port in ports),
        "firewalld": f"sudo firewall-cmd --permanent {flags} && sudo firewall-cmd --reload",
    }
    return [commands[name] for name in active or commands]


def check_firewall(active: list[str], port: int) -> Finding:
    """A call to this machine's own address comes in by loopback, so making one proves nothing."""
    ports = [MDNS, f"{port or _EXAMPLE_PORT}/tcp"]
    seen = " and ".join(f"{name} is on" for name in active) or "saw neither ufw nor firewalld"
    fix = opening(active, *ports)
    if not port:
        fix.append(f"and receive on that port: nigh receive --port {_EXAMPLE_PORT}")
    needed = f"TCP {port}" if port else "its TCP port"
    return Finding(
        "firewall",
        Verdict.UNKNOWN,
        f"could not tell whether calls get in ({seen}). "
        f"A receiver needs UDP {MDNS_PORT} and {needed} open",
        fix,
        {"firewalls": active, "ports": ports},
    )
