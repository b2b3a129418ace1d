"""A measured share, with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Proportion:
    successes: int
    cases: int
    low: float
    high: float
    """With `low`, the 95% Wilson interval."""

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> "Proportion":
        from scipy.stats import binomtest  # Slow to import, and pages only read stored shares.

        if not outcomes:
            return cls(0, 0, 0, 1)
        interval = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
        return cls(sum(outcomes), len(outcomes), *(round(float(end), 4) for end in interval))

    @property
    def rate(self) -> float:
        return self.successes / max(self.cases, 1)

    def __str__(self) -> str:
        return f"{self.rate:.1%} of {self.cases:,} ({self.low:.1%} to {self.high:.1%})"
