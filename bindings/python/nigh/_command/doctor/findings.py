"""What a check concludes."""

import dataclasses
import enum
from collections.abc import Mapping, Sequence


class Verdict(enum.Enum):
    OK = enum.auto()
    NOTE = enum.auto()
    UNKNOWN = enum.auto()
    WARNING = enum.auto()
    FAILED = enum.auto()
    MISSING = enum.auto()
    """The medium cannot be used. `Finding.settled` makes that a warning or a failure."""


@dataclasses.dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    message: str
    fix: Sequence[str] = ()
    facts: Mapping[str, object] = dataclasses.field(default_factory=dict)
    """Further fields for its JSON."""

    @classmethod
    def from_library(cls, check: str, verdict: Verdict, reason: str, **facts: object) -> "Finding":
        """The library words a reason as "cause; next step"."""
        cause, _, step = reason.partition("; ")
        return cls(check, verdict, cause, [step] if step else [], facts)

    def settled(self, is_needed: bool) -> "Finding":
        if self.verdict is not Verdict.MISSING:
            return self
        return dataclasses.replace(self, verdict=Verdict.FAILED if is_needed else Verdict.WARNING)


@dataclasses.dataclass(frozen=True)
class Examination:
    """The findings on the LAN, or on Bluetooth."""

    findings: Sequence[Finding]
    was_named: bool

    @property
    def is_present(self) -> bool:
        return all(each.verdict is not Verdict.MISSING for each in self.findings)
