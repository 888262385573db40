"""What the trials measured."""

import statistics
from dataclasses import dataclass, field

from .errors import FailedError, UnavailableError
from .trials import Sample


@dataclass
class Results:
    cores: int
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    problems: dict[str, FailedError | UnavailableError] = field(default_factory=dict)

    def values(self, trial: str, figure: str) -> list[float]:
        if trial in self.problems:
            raise self.problems[trial]
        return [sample[figure] for sample in self.samples[trial]]

    def median(self, trial: str, figure: str) -> float:
        return statistics.median(self.values(trial, figure))

    def text(self, trial: str, figure: str) -> str:
        """The median and, if there are several samples, their range."""
        values = self.values(trial, figure)
        spread = f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else ""
        return number(statistics.median(values)) + spread


def number(value: float) -> str:
    """At least three significant digits, and no exponent."""
    if abs(value) >= 99.95 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:#.3g}" if abs(value) >= 0.001 else f"{value:.6f}"
