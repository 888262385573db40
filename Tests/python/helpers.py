"""Short ways to bring managers and commands to a known state."""

import json
import socket
import sys
import textwrap

import nigh
from support import PATIENCE_S

NIGH = (sys.executable, "-m", "nigh")


def expect(manager, kind):
    """Skips to the manager's next event of this kind."""
    for event in manager.events(PATIENCE_S):
        if isinstance(event, kind):
            return event
    raise AssertionError(f"closed before {kind}")


def verb_flags(service):
    return [*(["--service", service] if service else []), "--interface", "lo"]


def events(process, name):
    return [each for each in map(json.loads, process.lines) if each["event"] == name]


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def new_manager(service="test", kind=nigh.ConnectionManager, **options):
    """A manager with a known `address`, so that nobody need wait for its announcement."""
    with socket.create_server(("", 0)) as probe:
        port = options.setdefault("port", probe.getsockname()[1])
    manager = kind(service, interfaces="lo", **options)
    manager.address = f"127.0.0.1:{port}"
    return manager


def listen(manager, info="host"):
    """Advertises, and returns the address to dial."""
    manager.start_advertising(info)
    return manager.address


def confirm(manager):
    """Accepts what is asked until the connection stands, and returns the peer."""
    while isinstance(event := expect(manager, nigh.Question | nigh.Connected), nigh.Question):
        assert manager.accept(event)
    return event.peer


def connect(guest, host, address=None, info="guest"):
    """Returns the host as the guest knows it, and the guest as the host does."""
    guest.request_address(address or listen(host), info)
    request = expect(host, nigh.Request)
    if address is None:
        host.stop_advertising()  # Or its announcement would turn up among later events.
    assert host.accept(request)
    assert host.accept(expect(host, nigh.Verify))
    return confirm(guest), expect(host, nigh.Connected).peer


def fill(manager, peer):
    """Sends until a peer that reads nothing leaves no room. Returns how many messages fitted."""
    for count in range(1000):
        try:
            manager.send_bytes(peer, bytes(nigh.LIMIT_MESSAGE), timeout=0.3)
        except nigh.QueueFullError:
            return count
    raise AssertionError("a gigabyte fitted: something queues without bound")


def script(source, *arguments):
    """The command that runs `source`, with `nigh`, `sys` and these helpers imported."""
    prelude = f"import sys; sys.path[:0] = {sys.path[:]!r}\nimport nigh\n"
    prelude += f"from {__name__} import *\n"
    return (
        sys.executable,
        "-u",
        "-W",
        "error",
        "-c",
        prelude + textwrap.dedent(source),
        *arguments,
    )
