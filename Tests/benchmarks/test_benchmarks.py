"""The benchmarks run, and judge rightly. Nothing here depends on how fast anything is."""

import sys

import pytest

from bench import report
from bench.data import Source
from bench.errors import FailedError, UnavailableError
from bench.results import Results
from bench.rows import lan_rows
from bench.settings import GIB, MIB, SMOKE
from bench.trials import COST, SPEED
from support import ROOT, run

ROWS = lan_rows(SMOKE)


def cells(lines):
    """The table's cells, by row."""
    split = (line.strip("|").split("|") for line in lines if line.startswith("| `"))
    return {name.strip(" `"): [cell.strip() for cell in rest] for name, *rest in split}


def judged(name, results):
    """The result, and the two verdicts."""
    return cells(report.table(results, {name: ROWS[name]}, rounds=3))[name][-3:]


def speeds(*values):
    return [{SPEED: value, COST: 1} for value in values]


def test_every_lan_row_runs():
    python = {"NIGH_BENCH_PYTHON": sys.executable}
    output = run(ROOT / "Benchmarks" / "run", "--smoke", "lan", env=python, timeout=110)
    table = cells(output.splitlines())
    assert list(table) == list(ROWS)
    for name, (*_, result, must, _aim) in table.items():
        assert result.startswith("not run") or must.endswith(("holds", "missed")), name
    if left_out := [row[-3] for row in table.values() if row[-3].startswith("not run")]:
        pytest.skip("; ".join(left_out))


@pytest.mark.parametrize(
    ("nigh", "ratio", "must", "aim"),
    [(99, 0.99, "missed", "missed"), (100, 1, "holds", "missed"), (120, 1.2, "holds", "holds")],
)
def test_medians_are_held_against_the_targets(nigh, ratio, must, aim):
    results = Results(2, {"nigh-gcm": speeds(1, nigh, 900), "tls-file": speeds(400, 50, 100)})
    assert ROWS["gcm"].judge(results).value == pytest.approx(ratio)
    assert [cell.split()[-1] for cell in judged("gcm", results)[1:]] == [must, aim]


def test_the_cbc_limit_comes_from_the_best_copy_and_the_crypto():
    samples = {
        "tcp-file": [{COST: 3}, {COST: 1}, {COST: 2}],
        "cbc-crypto": [{COST: 3}],
        "nigh-cbc": speeds(0.4 * GIB / 1e6),
    }
    results = Results(2, samples)
    assert ROWS["cbc"].judge(results).value == pytest.approx(80)
    assert judged("cbc", results)[1:] == ["≥ 75%: holds", "≥ 90%: missed"]


def test_a_row_without_its_contender_gets_no_verdict():
    results = Results(2, {"nigh-gcm": speeds(1)}, {"iroh-file": UnavailableError("no wheel")})
    result, must, _ = judged("iroh", results)
    assert result == "not run: no wheel"
    assert "holds" not in must


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: data[:-1], id="cut"),
        pytest.param(lambda data: data[:-1] + bytes([data[-1] ^ 1]), id="flipped"),
        pytest.param(lambda data: data[MIB:] + data[:MIB], id="reordered"),
    ],
)
def test_a_damaged_copy_is_noticed(damage, tmp_path):
    source = Source.create(tmp_path / "source", 2 * MIB)
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox" / "0").write_bytes(damage((source.directory / "0").read_bytes()))
    with pytest.raises(FailedError):
        source.check_and_clear(tmp_path / "inbox")
