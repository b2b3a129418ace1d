"""Sharing models between visitors.

One worker thread owns each model, and advances its jobs in turn, a chunk at a time. Equal
requests share a job. A page keeps its job alive by polling; a job that nobody polls stops.
Only a few jobs of one kind run at once, which bounds memory and leaves room for other kinds.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from .errors import BusyError, CutawayError
from .mps import mps_turn
from .work import Progress, Work

T = TypeVar("T")

_WAITING = Progress("Waiting for the model")
_MAX_RUNNING = 2
"""How many jobs of one kind may run on one model at once."""
_FREE_STEPS = 4
"""A job may take this many steps out of turn, which is enough to find a cached result."""


@dataclass(eq=False)
class Job(Generic[T]):
    """One piece of work in the queue, shared by every visitor who asked for it."""

    key: Hashable
    model: str
    work: Work[T]
    kind: str
    steps: int = 0
    progress: Progress = _WAITING
    watchers: dict[str, float] = field(default_factory=dict)
    """When each visitor last polled."""
    done: threading.Event = field(default_factory=threading.Event)
    outcome: T | CutawayError | None = None
    ended: bool = False
    """Whether `outcome` is final. Work may return None, so the outcome itself cannot say."""

    def result(self) -> T:
        """The work's return value, once it has ended. If it failed, its error is raised."""
        if isinstance(self.outcome, CutawayError):
            raise type(self.outcome)(*self.outcome.args)
        assert self.ended, "The job is not done."
        return cast(T, self.outcome)


class JobQueue:
    """Runs jobs on one thread for each model, a step of each in turn."""

    def __init__(self, limit: int, limit_per_visitor: int, patience: float = 3.0) -> None:
        """`patience` is how many seconds a job goes on after its last poll."""
        self._limit, self._limit_per_visitor, self._patience = limit, limit_per_visitor, patience
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._queues: dict[str, deque[Job[Any]]] = {}
        self._changed = threading.Condition()

    def submit(
        self, model: str, key: Hashable, visitor: str, work: Work[T], kind: str = ""
    ) -> Job[T]:
        """Queue `work` on `model`'s thread, or join the running job with the same `key`."""
        with self._changed:
            if key not in self._jobs:
                self._make_room(visitor)
                self._jobs[key] = Job(key, model, work, kind)
                if model not in self._queues:
                    queue = self._queues[model] = deque()
                    threading.Thread(target=self._serve, args=(queue,), daemon=True).start()
                self._queues[model].append(self._jobs[key])
                self._changed.notify_all()
            self._jobs[key].watchers[visitor] = time.monotonic()
            return self._jobs[key]

    def poll(self, job: Job[Any], visitor: str, timeout: float) -> bool:
        """Keep `job` alive and wait for it. True once it is done."""
        with self._changed:
            job.watchers[visitor] = time.monotonic()
        return job.done.wait(timeout)

    def place(self, job: Job[Any]) -> int:
        """The job's place among those that wait to run, counting from 1, or 0 if it is running."""
        with self._changed:
            if job.steps < _FREE_STEPS or self._jobs.get(job.key) is not job:
                return 0
            line = [j for j in self._jobs.values() if (j.model, j.kind) == (job.model, job.kind)]
            return max(line.index(job) + 1 - _MAX_RUNNING, 0)

    def _make_room(self, visitor: str) -> None:
        """A visitor at their limit gives up the jobs that they polled longest ago."""
        theirs = [job for job in self._jobs.values() if visitor in job.watchers]
        theirs.sort(key=lambda job: -job.watchers[visitor])
        for job in theirs[self._limit_per_visitor - 1 :]:
            del job.watchers[visitor]
        if sum(bool(job.watchers) for job in self._jobs.values()) >= self._limit:
            raise BusyError(f"The server already has {self._limit} runs waiting. Try again soon.")

    def _serve(self, queue: deque[Job[Any]]) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: queue)
                job = queue.popleft()
                last_poll = max(job.watchers.values(), default=-math.inf)
                if time.monotonic() - last_poll > self._patience:
                    job.outcome = BusyError("The run stopped while you were away. Run it again.")
                    job.ended = True
                    del self._jobs[job.key]
            if not job.ended:
                if not self.place(job):
                    _advance(job)
                with self._changed:
                    if not job.ended:
                        queue.append(job)
                        continue
                    del self._jobs[job.key]
            job.work.close()
            job.done.set()


def _advance(job: Job[Any]) -> None:
    # Errors are copied without their tracebacks, whose frames would keep an evicted model alive.
    job.steps += 1
    try:
        with mps_turn():
            job.progress = next(job.work)
        return
    except StopIteration as stop:
        job.outcome = stop.value
    except CutawayError as error:
        job.outcome = type(error)(*error.args)
    except Exception as error:
        logging.getLogger(__name__).exception("A job failed")
        job.outcome = CutawayError(
            f"The run failed with {type(error).__name__}. The server's log has the details."
        )
    job.ended = True
