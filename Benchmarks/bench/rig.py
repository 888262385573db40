"""Has the Bluetooth trials measured by a second copy of the benchmarks, in the rig's VM."""

import compileall
import json
import os
import subprocess
import sys
from pathlib import Path

from support import BINDINGS, BUILD, ROOT

from . import programs
from .errors import FailedError, UnavailableError
from .results import Results

_RUN_IN_VM = ROOT / "Tests" / "rig" / "run-in-vm"
_RIG_FAULT = 125


def encode(results: Results) -> str:
    problems = {name: str(problem) for name, problem in results.problems.items()}
    return json.dumps({"samples": results.samples, "problems": problems})


def prepare(library: Path) -> None:
    """Compiles here what would be slow to compile there."""
    for name in ("att-central", "bluetooth-peer", "gatt-server", "nigh-peer"):
        programs.build(name, library)
    for directory in (Path(__file__).parent, BINDINGS / "nigh", ROOT / "Tests" / "support"):
        compileall.compile_dir(directory, quiet=1)


def measure(results: Results, trials: list[str], bluez: str, options: list[str]) -> None:
    """Adds to the results."""
    settings = {"RIG_BLUEZ": bluez, "RIG_TIMEOUT": "7200", "RIG_OUT": str(BUILD / "rig" / "bench")}
    command = [str(_RUN_IN_VM), sys.executable, "-m", "bench", "--json", *options, *trials]
    ended = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=False)
    if ended.returncode == _RIG_FAULT:
        problem = UnavailableError("the Bluetooth rig does not start here; `make rig` prepares it")
        results.problems |= dict.fromkeys(trials, problem)
    elif not ended.stdout:
        failure = FailedError(f"the rig ended with status {ended.returncode}")
        results.problems |= dict.fromkeys(trials, failure)
    else:
        report = json.loads(ended.stdout)
        results.samples |= report["samples"]
        results.problems |= {name: FailedError(text) for name, text in report["problems"].items()}
