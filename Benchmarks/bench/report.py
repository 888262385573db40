"""The text that ends a run."""

import os
import platform
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .errors import FailedError, UnavailableError
from .results import Results, number
from .rows import Row

_HEADINGS = ("Row", "Work", "nigh", "Against", "Result", "Must reach", "Aim")


def figures(results: Results, trials: Iterable[str]) -> Iterator[str]:
    """Everything that was measured, with the trials that no row is judged by."""
    for trial in trials:
        if trial in results.problems:
            text = _problem(results.problems[trial])
        else:
            names = results.samples[trial][0]
            text = " | ".join(f"{results.text(trial, name)} {name}" for name in names)
        yield f"{trial:18} {text}"


def table(
    results: Results, rows: dict[str, Row], rounds: int, bluez: str | None = None
) -> Iterator[str]:
    """Markdown, for docs/performance.md."""
    yield f"{_machine(results.cores, bluez)}. Medians of {rounds}, with the least and the most."
    yield ""
    yield _line(_HEADINGS)
    yield _line("---" for _ in _HEADINGS)
    for name, row in rows.items():
        yield _line((f"`{name}`", row.work, *_cells(row, results)))


def _cells(row: Row, results: Results) -> tuple[str, ...]:
    def wanted(target: float | None) -> str:
        return "" if target is None else f"{row.relation} {target:g}{row.unit}"

    try:
        outcome = row.judge(results)
    except (FailedError, UnavailableError) as problem:
        return "", "", _problem(problem), wanted(row.must), wanted(row.aim)

    def verdict(target: float | None) -> str:
        if target is None:
            return ""
        return f"{wanted(target)}: {'holds' if row.meets(outcome.value, target) else 'missed'}"

    result = f"**{number(outcome.value)}{row.unit}**"
    return outcome.nigh, outcome.yardstick, result, verdict(row.must), verdict(row.aim)


def _problem(problem: Exception) -> str:
    return f"not run: {problem}" if isinstance(problem, UnavailableError) else "failed"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _machine(cores: int, bluez: str | None) -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    congestion = Path("/proc/sys/net/ipv4/tcp_congestion_control").read_text().strip()
    processor = model[1] if model else platform.machine()
    if bluez:
        return f"One emulated core on {processor}, BlueZ {bluez}"
    kernel = os.uname().release.partition("-")[0]
    return f"{cores} cores of {processor}, Linux {kernel}, TCP with {congestion}"
