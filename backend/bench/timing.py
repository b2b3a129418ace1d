"""What every benchmark reports, and how it takes a time."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..models.catalogue import DEFAULT_MODEL
from ..models.store import LanguageModel, language_models
from ..runtime.work import at_once, finish

T = TypeVar("T")


@dataclass(frozen=True)
class Race:
    """One piece of work timed against a baseline, and whether the two gave the same answer."""

    work: str
    baseline: str
    seconds: float
    baseline_seconds: float
    agree: bool
    note: str = ""

    def __str__(self) -> str:
        ratio = self.baseline_seconds / self.seconds
        verdict = f"{ratio:,.1f}× faster" if ratio >= 1.5 else f"{1 / ratio:.2f}× the time"
        times = f"{_shown(self.seconds)}, against {_shown(self.baseline_seconds)}"
        agreement = "Same answer" if self.agree else "THE ANSWERS DIFFER"
        return (
            f"{self.work}: {times} for {self.baseline}. {verdict}. {agreement}. {self.note}".strip()
        )


def _shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


@dataclass(frozen=True)
class Timed(Generic[T]):
    """A call's result, with the seconds that it took."""

    seconds: float
    result: T


def timed(action: Callable[[], T]) -> Timed[T]:
    """Call `action` once, and time it."""
    began = time.perf_counter()
    result = action()
    return Timed(time.perf_counter() - began, result)


def typical(runs: list[Timed[T]]) -> Timed[T]:
    """Sum up repeated runs as their median time, with the last one's result."""
    return Timed(statistics.median(run.seconds for run in runs), runs[-1].result)


def raced(ours: Callable[[], T], theirs: Callable[[], T], rounds: int) -> tuple[Timed[T], Timed[T]]:
    """Time both sides in turns, so that a drift in the machine's speed hits both alike."""
    runs = [(timed(ours), timed(theirs)) for _ in range(rounds)]
    return typical([run for run, _ in runs]), typical([run for _, run in runs])


def default_model() -> LanguageModel:
    """The default model, loaded and run once, so that neither side pays for reading the weights."""
    model = finish(language_models.run(DEFAULT_MODEL, at_once))
    model.network(model.network.dummy_inputs["input_ids"].to(model.network.device))
    return model
