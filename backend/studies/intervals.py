"""Measured shares and means, with their uncertainty."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np


@dataclass(frozen=True)
class Proportion:
    """A count of successes among cases, with its 95% Wilson interval."""

    successes: int
    cases: int
    low: float
    high: float

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> "Proportion":
        """The share of `outcomes` that are true. With none, the interval is from 0 to 1."""
        from scipy.stats import binomtest  # Slow to import, and pages only read stored shares.

        if not outcomes:
            return cls(0, 0, 0, 1)
        interval = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
        return cls(sum(outcomes), len(outcomes), *(round(float(end), 4) for end in interval))

    @property
    def rate(self) -> float:
        """The share of cases that succeeded, or 0 if there were none."""
        return self.successes / max(self.cases, 1)

    def __str__(self) -> str:
        return f"{self.rate:.1%} of {self.cases:,} ({self.low:.1%} to {self.high:.1%})"


def mean_bands(samples: np.ndarray) -> np.ndarray:
    """[3, ...] from [sample, ...]: the mean and its 95% t interval, leaving out NaN."""
    from scipy.special import stdtrit

    present = np.ma.masked_invalid(samples)
    count, mean = present.count(0), present.mean(0)
    with np.errstate(all="ignore"):
        standard_error = np.ma.sqrt(((present - mean) ** 2).sum(0) / (count - 1) / count)
        margin = stdtrit(count - 1, 0.975) * np.ma.filled(standard_error, np.nan)
    return np.ma.filled(mean, np.nan) + np.array([np.zeros_like(margin), -margin, margin])


@dataclass(frozen=True)
class Mean:
    """A mean with its 95% t interval. A part is None if there are too few samples for it."""

    mean: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, samples: Sequence[float] | np.ndarray) -> "Mean":
        """The mean of `samples`, leaving out NaN."""
        return cls._rounded(mean_bands(np.array(samples, float)[:, None])[:, 0])

    @classmethod
    def gap(cls, first: "Mean", second: "Mean") -> "Mean":
        """The first minus the second, of two independent samples, with Newcombe's interval.

        Each end is the root sum of squares of the margins that lie towards it.
        """
        a, b = (np.array(astuple(each), float) for each in (first, second))
        below, above = np.hypot(a[0] - a[1], b[2] - b[0]), np.hypot(a[2] - a[0], b[0] - b[1])
        return cls._rounded(a[0] - b[0] + np.array([0, -below, above]))

    @classmethod
    def _rounded(cls, bands: np.ndarray) -> "Mean":
        return cls(*(None if np.isnan(part) else round(float(part), 5) for part in bands))

    @property
    def sign(self) -> int:
        """1 if the whole interval is above zero, −1 if it is below, and else 0."""
        return 0 if self.low is None or self.high is None else (self.low > 0) - (self.high < 0)

    def __str__(self) -> str:
        if self.mean is None or self.low is None:
            return "undefined" if self.mean is None else f"{self.mean:.3g}"
        return f"{self.mean:.3g} ({self.low:.3g} to {self.high:.3g})"
