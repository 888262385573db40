"""What the kernel knows of other processes."""

import os
import time
from pathlib import Path

from support import Process


def cpu_seconds(*processes: Process) -> float:
    """User and system time of all their threads. It can be read until a process is reaped."""
    # The clock that clock_getcpuclockid() gives, which Python lacks.
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)


def busy_seconds() -> float:
    """The CPU time of everything on the machine."""
    user, nice, system, _idle, _waiting, *interrupts = Path("/proc/stat").read_text().split()[1:8]
    return sum(map(int, (user, nice, system, *interrupts))) / os.sysconf("SC_CLK_TCK")


def peak_memory(process: Process) -> int:
    return _status(_directory(process), "VmHWM") << 10


def private_memory(process: Process) -> int:
    return _status(_directory(process), "RssAnon") << 10


def threads(process: Process) -> int:
    return _status(_directory(process), "Threads")


def context_switches(process: Process) -> int:
    return sum(
        _status(thread, f"{kind}_ctxt_switches")
        for thread in (_directory(process) / "task").iterdir()
        for kind in ("voluntary", "nonvoluntary")
    )


def _directory(process: Process) -> Path:
    return Path("/proc", str(process.pid))


def _status(directory: Path, field: str) -> int:
    lines = (line.split() for line in (directory / "status").read_text().splitlines())
    return next(int(words[1]) for words in lines if words[0] == f"{field}:")
