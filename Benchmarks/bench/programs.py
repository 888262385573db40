"""Builds the C programs."""

from pathlib import Path

from support import BUILD, ROOT, run

_SOURCES = ROOT / "Benchmarks" / "c"
_HEADER = ROOT / "include" / "nigh.h"
_COMPILER = ("gcc", "-std=c11", "-D_GNU_SOURCE", "-O2", "-g", "-Wall", "-Wextra", "-Werror")


def build(name: str, library: Path) -> Path:
    """The path of a program, which is compiled again if a source is newer."""
    on_nigh: list[str | Path] = [_SOURCES / "endpoint.c", f"-I{_HEADER.parent}", library]
    extras: dict[str, list[str | Path]] = {
        "group-peer": [f"-I{_HEADER.parent}", "-pthread", library],
        "nigh-peer": on_nigh,
        "gatt-server": on_nigh,
        "socket-peer": [_SOURCES / "wire.c", "-lssl", "-lcrypto"],
        "att-central": [],
        "bluetooth-peer": [],
        "cbc-cost": ["-lcrypto"],
        "delay-relay": ["-pthread"],
    }
    program = BUILD / "bench" / name
    changed = max(path.stat().st_mtime for path in (*_SOURCES.iterdir(), _HEADER, Path(__file__)))
    if not program.exists() or program.stat().st_mtime < changed:
        program.parent.mkdir(parents=True, exist_ok=True)
        run(*_COMPILER, "-o", program, _SOURCES / f"{name}.c", _SOURCES / "common.c", *extras[name])
    return program
