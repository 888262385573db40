"""Tests/run must not let a crash, or a run of nothing, pass for success."""

import runpy

import pytest

from support import ROOT

Totals = runpy.run_path(str(ROOT / "Tests" / "run"))["Totals"]
PASS = "<testcase name='a'/>"
FAIL = "<testcase name='b'><failure/><failure/></testcase>"
ERROR = "<testcase name='c'><error/></testcase>"
SKIP = "<testcase name='d'><skipped/></testcase>"


@pytest.mark.parametrize(
    ("cases", "runner_status", "may_skip", "line", "status"),
    [
        pytest.param(PASS * 2, 0, False, "2 passed, 0 failed", 0, id="success"),
        pytest.param(PASS + FAIL + ERROR, 1, True, "1 passed, 2 failed", 1, id="failures"),
        pytest.param(PASS + SKIP, 0, True, "1 passed, 0 failed, 1 skipped", 0, id="skip"),
        pytest.param(PASS + SKIP, 0, False, "1 passed, 0 failed, 1 skipped", 1, id="skip-in-ci"),
        pytest.param(PASS, 66, True, "1 passed, 1 failed", 1, id="sanitizer"),
        pytest.param("", 0, True, "0 passed, 1 failed", 1, id="no-tests"),
        pytest.param("<testcase", -11, True, "0 passed, 1 failed", 1, id="cut-report"),
        pytest.param(None, 0, True, "0 passed, 1 failed", 1, id="no-report"),
    ],
)
def test_the_closing_line(cases, runner_status, may_skip, line, status, tmp_path, capsys):
    report = tmp_path / "report.xml"
    if cases is not None:
        report.write_text(f"<testsuites><testsuite>{cases}</testsuite></testsuites>")
    totals = Totals()
    totals.add_report("suite", report, runner_status)
    assert totals.conclude(may_skip) == status
    assert capsys.readouterr().out.splitlines()[-1] == line
