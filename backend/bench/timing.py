"""What every benchmark reports, and how it takes a time."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..runtime.catalogue import DEFAULT_MODEL
from ..runtime.models import LanguageModel, language_models
from ..runtime.work import at_once, finish

T = TypeVar("T")


@dataclass(frozen=True)
class Race:
    work: str
    baseline: str
    seconds: float
    baseline_seconds: float
    agree: bool
    note: str = ""

    def __str__(self) -> str:
        ratio = self.baseline_seconds / self.seconds
        verdict = f"{ratio:.1f}× faster" if ratio >= 1.5 else f"{1 / ratio:.2f}× the time"
        return (
            f"{self.work}: {self.seconds:.3g} s, against {self.baseline_seconds:.3g} s for {self.baseline}. "
            f"{verdict}. {'Same answer' if self.agree else 'THE ANSWERS DIFFER'}. {self.note}"
        ).strip()


def timed(action: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def raced(ours: Callable[[], T], theirs: Callable[[], T], rounds: int) -> tuple[float, float, T, T]:
    """The median times and the last results. The sides take turns, so drift hits both alike."""
    runs = [(timed(ours), timed(theirs)) for _ in range(rounds)]
    first, second = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
    return first, second, runs[-1][0][1], runs[-1][1][1]


def default_model() -> LanguageModel:
    """Loaded, and run once, so that no side pays for reading the weights."""
    model = finish(language_models.run(DEFAULT_MODEL, at_once))
    model.network(model.network.dummy_inputs["input_ids"].to(model.network.device))
    return model
