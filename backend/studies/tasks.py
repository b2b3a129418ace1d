"""A study as independent tasks. Each result is saved as it comes, so a rerun does what is missing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from ..runtime.cache import ResultCache, cache_key
from ..runtime.work import Progress, Work, reported

T = TypeVar("T")


@dataclass(frozen=True)
class Task(Generic[T]):
    label: str
    determinants: tuple[object, ...]
    """All that fixes the result, as `cache_key` takes it."""
    work: Callable[[], Work[T]]
    """A top-level function or a `partial` of one, so that it can be sent to a cluster."""


@dataclass(frozen=True)
class Runner:
    checkpoints: Path
    ray: str | None = None
    """The address of a Ray cluster. Without one, tasks run in this process."""

    def results(self, kind: type[T], tasks: Sequence[Task[T]]) -> Work[list[T]]:
        saved = ResultCache(self.checkpoints / "study", 0, math.inf)
        keys = [cache_key(kind.__name__, task.determinants) for task in tasks]
        distinct = dict(zip(keys, tasks, strict=True))
        found = {key: result for key in distinct if (result := saved.get(kind, key)) is not None}
        missing = {key: task for key, task in distinct.items() if key not in found}

        def keep(key: str, result: T) -> None:
            saved.put(key, result)
            found[key] = result

        def overall(progress: Progress) -> Progress:
            return Progress(progress.text, len(found) / len(distinct))

        if missing and self.ray:
            from .cluster import on_cluster

            yield from reported(on_cluster(self.ray, missing, keep), overall)
        else:
            yield from reported(_in_turn(missing, keep), overall)
        return [found[key] for key in keys]


def _labelled(task: Task[T]) -> Work[T]:
    named = Progress(task.label)
    yield named
    return (yield from reported(task.work(), lambda _: named))


def _in_turn(tasks: dict[str, Task[T]], keep: Callable[[str, T], None]) -> Work[None]:
    for key, task in tasks.items():
        keep(key, (yield from _labelled(task)))
