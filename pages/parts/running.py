"""Running backend work from a page, through the job queue that all visitors share."""

import time
import uuid
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from backend.models.waits import expected_seconds
from backend.runtime.jobs import Job, JobQueue
from backend.runtime.settings import settings
from backend.runtime.work import Work

from .frame import literal

T = TypeVar("T")

_POLL_SECONDS = 0.1
_QUIET_POLLS = 6
"""A run that ends this soon shows no progress bar, so quick clicks do not flicker."""
_DRAWING_SHARE = 0.1
"""The most of the time that drawing partial results may take from the run."""


@st.cache_resource(show_spinner=False)
def _queue() -> JobQueue:
    return JobQueue(settings().waiting_jobs, settings().waiting_jobs_per_visitor)


def last_result(slot: str) -> Any:
    """The result that `run` last gave this visitor in `slot`, or None."""
    return st.session_state.get(f"result {slot}", (None, None))[1]


def _status(job: Job[Any], seconds: float) -> str:
    if place := _queue().place(job):
        return f"Others are using this model. You are number {place} in line."
    wait = f" Expected wait: about {seconds:.0f} s." if job.progress.fraction is None else ""
    return literal(f"{job.progress.text}…{wait}")


def run(
    slot: str,
    model: str,
    key: Hashable,
    work: Work[T],
    draw: Callable[[Any], None] | None = None,
    seconds: float = 0,
) -> T:
    """Wait for `work` on `model`'s thread, showing progress, and `draw` partial results.

    Each `slot` keeps the visitor's last result, so a rerun that changes only the view is free.
    """
    status = st.empty()
    preview = st.empty() if draw else None
    last_key, result = st.session_state.get(f"result {slot}", (None, None))
    if last_key == key:
        return result
    visitor = st.session_state.setdefault("visitor", uuid.uuid4().hex)
    job = _queue().submit(model, (slot, key), visitor, work, slot)
    seconds = seconds or expected_seconds()
    polls, next_draw, shown = 0, 0.0, None
    while not _queue().poll(job, visitor, _POLL_SECONDS):
        polls += 1
        progress, began = job.progress, time.monotonic()
        if draw and preview and progress.partial is not None and began > next_draw:
            with preview:
                draw(progress.partial)
            next_draw = began + (time.monotonic() - began) / _DRAWING_SHARE
        bar = round(progress.fraction or 0.0, 2), _status(job, seconds)
        if polls > _QUIET_POLLS and bar != shown:
            status.progress(*bar)
            shown = bar
        st.session_state.get("visitor")  # A read lets Streamlit stop this script for a newer click.
    status.empty()
    if preview:
        preview.empty()
    result = job.result()
    st.session_state[f"result {slot}"] = key, result
    return result
