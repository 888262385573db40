"""The Bluetooth benchmarks run. Nothing here depends on how fast anything is."""

import sys

import pytest

from bench.rows import bluetooth_rows
from bench.settings import SMOKE
from support import ROOT, run


@pytest.mark.long
def test_every_bluetooth_row_runs(rig):
    paths = ":".join(str(ROOT / each) for each in ("Benchmarks", "Tests", "bindings/python"))
    command = sys.executable, "-m", "bench", "--smoke", "--bluez", rig.version, "bluetooth"
    lines = run(*command, env={"PYTHONPATH": paths}, timeout=900).splitlines()
    rows = [line.split("|") for line in lines if line.startswith("| `")]
    assert [row[1].strip(" `") for row in rows] == list(bluetooth_rows(SMOKE))
    assert all(row[6].strip().endswith(("holds", "missed")) for row in rows)
