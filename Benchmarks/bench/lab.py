"""The hosts, links, files and processes of one run."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from support import Host, Network, Process, run, wait_until
from support.bluetooth import Rig

from . import programs
from .data import Source
from .errors import UnavailableError
from .settings import BUSY_LINK, CORES, FAR_LINK, LOSS_PERCENT, MIB, Scale, Shape

# Tests/isolate gave this run a /run of its own, so the files go when it does.
_SCRATCH = Path("/run/bench")
# More than one offloaded segment, or the shaper would cut each into packets.
_LEAST_BURST = 72 << 10
_LOSS = f"""
    add table inet loss
    add chain inet loss input {{ type filter hook input priority 0; }}
    add rule inet loss input iifname eth0 numgen random mod 100 < {LOSS_PERCENT} drop
"""


@dataclass(frozen=True)
class Link:
    client: Host
    server: Host


class Lab:
    """Makes each thing when it is first needed, so that a single row starts quickly."""

    def __init__(self, library: Path, scale: Scale, rounds: int, lasting: ExitStack) -> None:
        self.scale = scale
        self.rounds = rounds
        self.cores = sorted(os.sched_getaffinity(0))[:CORES]
        self.inbox = _SCRATCH / "inbox"
        self._library = library
        self._lasting = lasting
        self._passing = ExitStack()
        self._network = lasting.enter_context(Network())
        self._sources: dict[str, Source] = {}
        # Below the ports that the kernel hands to callers.
        self._ports = itertools.cycle(range(10_000, 30_000))

        os.sched_setaffinity(0, self.cores)
        _SCRATCH.mkdir()
        run("mount", "-n", "-t", "tmpfs", "-o", "size=100%", "tmpfs", _SCRATCH)
        (_SCRATCH / "libnigh.so.0").symlink_to(library)
        os.environ.update(LD_LIBRARY_PATH=str(_SCRATCH), NIGH_LIBRARY=str(library))
        for narrowing in ("NIGH_INTERFACES", "NIGH_MEDIUMS"):
            os.environ.pop(narrowing, None)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Provides an empty inbox, and afterwards ends what was spawned."""
        self.inbox.mkdir()
        try:
            with self._passing:
                yield
        finally:
            shutil.rmtree(self.inbox, ignore_errors=True)

    def spawn(self, host: Host, *command: object) -> Process:
        process = Process(*host.command(*command))
        self._passing.push(process)
        return process

    def rig(self) -> Rig:
        """The VM's Bluetooth, which is put back after the trial."""
        return self._passing.enter_context(Rig())

    def program(self, name: str) -> Path:
        return programs.build(name, self._library)

    def port(self) -> int:
        return next(self._ports)

    def source(self, size: int, count: int = 1, sparse: bool = False) -> Source:
        name = f"{count}x{size}{'-sparse' * sparse}"
        if name not in self._sources:
            self._sources[name] = Source.create(_SCRATCH / name, size, count, sparse)
        return self._sources[name]

    def warm_memory(self, size: int) -> None:
        """Touches the pages that a copy is about to take.

        A virtual machine hands free pages back to its host within seconds, and pays dearly to
        use them again. Which contender met that cost would be chance.
        """
        block = bytes(MIB)
        with tempfile.TemporaryFile(dir=_SCRATCH, buffering=0) as file:
            for _ in range(size * 3 // 2 // MIB):
                file.write(block)

    @cached_property
    def fast_link(self) -> Link:
        return Link(*self._network.pair())

    @cached_property
    def offline_link(self) -> Link:
        """Two hosts with no IP route between them."""
        return Link(self._network.host(), self._network.host())

    @cached_property
    def busy_link(self) -> Link:
        return _shaped(Link(*self._network.pair()), BUSY_LINK)

    @cached_property
    def lossy_link(self) -> Link:
        link = _shaped(Link(*self._network.pair()), BUSY_LINK)
        for host in (link.client, link.server):
            # Or the filter would drop dozens of offloaded segments at a stroke.
            host.ip("link set eth0 gso_max_segs 1")
            host.run("nft", "--file", "-", input=_LOSS)
        return link

    @cached_property
    def far_link(self) -> Link:
        if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
            raise UnavailableError("the delay relay needs access to /dev/net/tun")
        middle, *ends = (self._network.host() for _ in range(3))
        command = middle.command(self.program("delay-relay"), "tap1", "tap2", FAR_LINK.delay_ms)
        self._lasting.enter_context(Process(*command)).expect_json(event="prepared")
        for number, host in enumerate(ends, 1):
            middle.ip(f"link set tap{number} netns {host.pid} name eth0")
            host.address = f"192.0.2.{number}"
            host.ip(f"address add {host.address}/24 dev eth0", "link set eth0 up")
        wait_until(lambda: all("LOWER_UP" in end.ip("link show eth0") for end in ends), "the taps")
        return _shaped(Link(*ends), FAR_LINK)


def _shaped(link: Link, shape: Shape) -> Link:
    bytes_per_ms = shape.mbit_s * 1000 // 8
    burst = max(2 * bytes_per_ms, _LEAST_BURST)
    limit = shape.queue_ms * bytes_per_ms
    command = f"tc qdisc add dev eth0 root tbf rate {shape.mbit_s}mbit burst {burst} limit {limit}"
    for host in (link.client, link.server):
        host.run(*command.split())
    return link
