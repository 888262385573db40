"""The findings, for scripts or for people."""

import collections
from collections.abc import Sequence

from ..flags import spelling
from ..report import JSONReport, Report
from .findings import Finding, Verdict

_STYLES = {
    Verdict.OK: "green",
    Verdict.NOTE: "dim",
    Verdict.UNKNOWN: "cyan",
    Verdict.WARNING: "yellow",
    Verdict.FAILED: "bold red",
}


def show(findings: Sequence[Finding], report: Report) -> None:
    counts = collections.Counter(each.verdict for each in findings)
    failed, warnings, unknown = (
        counts[each] for each in (Verdict.FAILED, Verdict.WARNING, Verdict.UNKNOWN)
    )
    if isinstance(report, JSONReport):
        for each in findings:
            fields = {"check": each.check, "status": spelling(each.verdict)}
            report.record("check", **fields, message=each.message, fix=each.fix, **each.facts)
        report.record("summary", failed=failed, warnings=warnings, unknown=unknown)
        return

    from ..screen import Screen  # Scripts do not pay for rich.

    assert isinstance(report, Screen)
    for each in findings:
        label = f"{spelling(each.verdict):<8} {each.check:<12} "
        report.labeled(label, _STYLES[each.verdict], each.message)
        for step in each.fix:
            report.labeled("-> ".rjust(len(label) + 3), "dim", step)
    report.note("")
    report.note(f"Failed: {failed}. Warnings: {warnings}. Could not tell: {unknown}.")
    if not failed:
        report.note('Check the other device too. A phone must be visible to "Everyone".')
