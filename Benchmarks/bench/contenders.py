"""The programs that compete, and how a pair of them is brought to the start. See c/common.h."""

import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

from support import Host, Process

from . import meters
from .data import Source
from .errors import FailedError, UnavailableError
from .lab import Lab, Link

PATIENCE_S = 300


@dataclass(frozen=True)
class Contender:
    """A program, its first argument, and the cipher that it must report."""

    program: str
    mode: str
    cipher: str

    def command(self, lab: Lab) -> list[object]:
        return [lab.program(self.program), self.mode]

    def spawn(self, lab: Lab, host: Host, *arguments: object, core: int | None = None) -> Process:
        pinning = [] if core is None else ["taskset", "--cpu-list", core]
        return lab.spawn(host, *pinning, *self.command(lab), *arguments)

    def await_connection(self, process: Process, medium: str = "lan") -> None:
        event = process.expect_json(event="connected")
        if event.get("medium", "lan") != medium:
            raise FailedError(f"the connection uses {event['medium']}, not {medium}")
        cipher = event["cipher"]
        if cipher != self.cipher:
            raise FailedError(f"the connection uses {cipher}, not {self.cipher}")


class Iroh(Contender):
    def command(self, lab: Lab) -> list[object]:
        if reason := _why_iroh_cannot_load():
            raise UnavailableError(f"iroh does not load: {reason}")
        return [sys.executable, "-m", self.program]


@cache
def _why_iroh_cannot_load() -> str:
    result = subprocess.run([sys.executable, "-c", "import iroh"], capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"


NIGH_GCM = Contender("nigh-peer", "gcm", "aes-256-gcm")
NIGH_CBC = Contender("nigh-peer", "cbc", "aes-256-cbc-hmac")
TCP = Contender("socket-peer", "tcp", "none")
TLS = Contender("socket-peer", "tls", "TLS_AES_256_GCM_SHA384")
# Its package does not say which cipher QUIC chose.
IROH = Iroh("bench.iroh_peer", "", "quic")


@dataclass(frozen=True)
class Lap:
    seconds: float
    cpu_seconds: float
    event: dict[str, Any]


@dataclass(frozen=True)
class Pair:
    """A client that waits for a line on stdin, and its server."""

    lab: Lab
    source: Source
    client: Process
    server: Process

    @classmethod
    def prepare(
        cls,
        lab: Lab,
        contender: Contender,
        link: Link,
        roles: tuple[str, str],
        source: Source,
        count: int = 1,
        apart: bool = False,
    ) -> "Pair":
        """`roles` are the client's and the server's. `apart` gives each a core of its own."""
        if apart and len(lab.cores) < 2:
            raise UnavailableError("it needs two cores")
        client_core, server_core = lab.cores if apart else (None, None)
        job = f"{link.server.address}:{lab.port()}", source.directory, lab.inbox, count
        server = contender.spawn(lab, link.server, roles[1], *job, core=server_core)
        server.expect_json(event="listening")
        client = contender.spawn(lab, link.client, roles[0], *job, core=client_core)
        for process in (client, server):
            contender.await_connection(process)
            process.expect_json(event="prepared")
        return cls(lab, source, client, server)

    def time(self, finisher: Process, event: str, line: str = "") -> Lap:
        """Starts the client with `line`, and waits for `event` from `finisher`."""
        cpu_before = meters.cpu_seconds(self.client, self.server)
        started = time.perf_counter()
        self.client.write_line(line)
        fields = finisher.expect_json(PATIENCE_S, event=event)
        seconds = time.perf_counter() - started
        return Lap(seconds, meters.cpu_seconds(self.client, self.server) - cpu_before, fields)

    def check(self, last_event: str = "finished") -> None:
        """Lets both ends go, and checks how they ended and what arrived."""
        for process in (self.client, self.server):
            process.expect_json(event=last_event)
        for process in (self.client, self.server):
            process.close_stdin()
        for process in (self.client, self.server):
            process.finish()
        self.source.check_and_clear(self.lab.inbox)
