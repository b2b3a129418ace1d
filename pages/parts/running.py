"""Running backend work from a page, through the job queue that all visitors share."""

import uuid
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from backend.runtime.jobs import JobQueue
from backend.runtime.settings import settings
from backend.runtime.work import Work

T = TypeVar("T")

_POLL_SECONDS = 0.1
_QUIET_POLLS = 6
"""A run that ends this soon shows no progress bar, so quick clicks do not flicker."""


@st.cache_resource(show_spinner=False)
def _queue() -> JobQueue:
    return JobQueue(settings().waiting_jobs, settings().waiting_jobs_per_visitor)


def run(
    slot: str, model: str, key: Hashable, work: Work[T], draw: Callable[[Any], None] | None = None
) -> T:
    """Wait for `work` on `model`'s thread, showing progress, and `draw` partial results.

    Each `slot` keeps the visitor's last result, so a rerun that changes only the view is free.
    """
    status, preview = st.empty(), st.empty() if draw else None
    last_key, result = st.session_state.get(f"result {slot}", (None, None))
    if last_key == key:
        return result
    visitor = st.session_state.setdefault("visitor", uuid.uuid4().hex)
    job = _queue().submit(model, (slot, key), visitor, work)
    polls = 0
    while not _queue().poll(job, visitor, _POLL_SECONDS):
        polls += 1
        progress = job.progress
        if draw and preview and progress.partial is not None:
            status.empty()
            with preview:
                draw(progress.partial)
        elif polls > _QUIET_POLLS:
            status.progress(progress.fraction or 0.0, f"{progress.text}…")
        else:
            status.empty()  # Any call lets Streamlit stop this script for a newer click.
    status.empty()
    if preview:
        preview.empty()
    result = job.result()
    st.session_state[f"result {slot}"] = key, result
    return result
