"""Measures nigh against its contenders and its targets."""

import argparse
import dataclasses
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from support import IN_RIG, LIBRARY

from . import bluetooth, report, rig, sessions, share
from .errors import FailedError, UnavailableError
from .lab import Lab
from .results import Results, number
from .rows import bluetooth_rows, lan_rows, rows
from .settings import MIB, SMOKE, Scale
from .trials import TRIALS as LAN_TRIALS

TRIALS = LAN_TRIALS | share.TRIALS | sessions.TRIALS | bluetooth.TRIALS
_ROUNDS = 5


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def _parse() -> argparse.Namespace:
    row_names = list(rows(Scale()))
    groups = {"lan": list(lan_rows(Scale())), "bluetooth": list(bluetooth_rows(Scale()))}
    choices = f"Rows: {', '.join([*groups, *row_names])}. Single trials: {', '.join(TRIALS)}."
    parser = argparse.ArgumentParser("Benchmarks/run", description=__doc__, epilog=choices)
    add = parser.add_argument
    add("names", nargs="*", type=str.lower, metavar="ROW", help="a row or a trial (all rows)")
    add("--rounds", type=_positive, metavar="N", help=f"turns for each contender ({_ROUNDS})")
    add("--library", type=Path, default=LIBRARY, metavar="PATH", help="the libnigh.so.0 to measure")
    add("--size", type=_positive, metavar="MIB", help=f"of the LAN's file ({Scale.file // MIB})")
    add("--smoke", action="store_true", help="one round of tiny sizes, whose figures mean nothing")
    add("--bluez", choices=("5.66", "5.82"), default="5.82", help="for the Bluetooth rows (5.82)")
    add("--json", action="store_true", help="print the samples, in place of the tables")
    options = parser.parse_args()
    chosen = options.names or groups
    options.names = [name for each in chosen for name in groups.get(each, [each])]
    if unknown := [name for name in options.names if name not in (*row_names, *TRIALS)]:
        parser.error(f"nothing is called {unknown[0]}. {choices}")
    if not options.library.is_file():
        parser.error(f"{options.library} is not a file: run `make lib`, or pass --library")
    if not IN_RIG and os.environ.get("NIGH_TEST_NAMESPACE") != os.readlink("/proc/self/ns/net"):
        parser.error("this needs a network of its own: start it as Benchmarks/run")
    return options


def _run_trial(lab: Lab, name: str, results: Results) -> str:
    """Adds to the results, and returns a line of progress."""
    try:
        with lab.trial():
            samples = list(TRIALS[name].measure(lab))
    except UnavailableError as reason:
        results.problems[name] = reason
        return f"not run: {reason}"
    # The helpers in Tests/support fail with AssertionError.
    except (FailedError, AssertionError, OSError, subprocess.TimeoutExpired) as error:
        results.problems[name] = FailedError(error)
        return f"FAILED: {error}"
    results.samples.setdefault(name, []).extend(samples)
    return " | ".join(f"{number(value)} {figure}" for figure, value in samples[-1].items())


def _measure(lab: Lab, trials: list[str]) -> Results:
    results = Results(len(lab.cores))
    racing = [name for name in trials if not TRIALS[name].once]
    # Every other round runs backwards, so that no contender always follows the same one.
    turns = [
        (f"{index + 1}/{lab.rounds}", name)
        for index in range(lab.rounds)
        for name in (reversed(racing) if index % 2 else racing)
    ]
    for label, name in turns + [("once", name) for name in trials if TRIALS[name].once]:
        if name not in results.problems:
            print(f"{label:5} {name:18} {_run_trial(lab, name, results)}", file=sys.stderr)
    return results


def main() -> int:
    """Fails if any work did, but not for a missed target."""
    options = _parse()
    scale = SMOKE if options.smoke else Scale()
    if options.size:
        scale = dataclasses.replace(scale, file=options.size * MIB)
    rounds = options.rounds or (1 if options.smoke else _ROUNDS)
    chosen = {name: row for name, row in rows(scale).items() if name in options.names}
    wanted = {*options.names, *(trial for row in chosen.values() for trial in row.trials)}
    trials = [name for name in TRIALS if name in wanted]

    started = time.monotonic()
    library = options.library.resolve()
    elsewhere = [name for name in trials if name in bluetooth.TRIALS and not IN_RIG]
    with ExitStack() as lasting:
        here = [name for name in trials if name not in elsewhere]
        results = _measure(Lab(library, scale, rounds, lasting), here)
    if elsewhere:
        rig.prepare(library)
        settings = [f"--rounds={rounds}", f"--library={library}", *["--smoke"] * options.smoke]
        rig.measure(results, elsewhere, options.bluez, settings)
    status = int(any(isinstance(problem, FailedError) for problem in results.problems.values()))
    if options.json:
        print(rig.encode(results))
        return status

    print(f"That took {time.monotonic() - started:.0f} s.\n", file=sys.stderr)
    print(*report.figures(results, trials), sep="\n")
    for group, bluez in ((lan_rows(scale), None), (bluetooth_rows(scale), options.bluez)):
        if shown := {name: row for name, row in group.items() if name in chosen}:
            print("", *report.table(results, shown, rounds, bluez), sep="\n")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
