"""Giving a talk: putting each step on its explorer's page, with its caption in a bar below."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from backend import examples
from backend.explorers import EXPLORERS
from backend.runtime.errors import CutawayError, InputError
from backend.runtime.work import Work
from backend.talks.captions import Shown, filled_caption
from backend.talks.talk import Step, Talk
from backend.talks.views import opened
from backend.tours import steps_before

from ..frame import Halt, component, literal, show_error
from ..running import run
from ..view import CUE, View
from . import library

_ASKED = "asked step"


@dataclass(frozen=True)
class Place:
    """A step of one of the library's talks."""

    name: str
    talk: Talk
    index: int

    @property
    def step(self) -> Step:
        return self.talk.steps[self.index]


def _offset(talk: str, explorer: str) -> int:
    """A link numbers the tour's steps within their explorer, and any other talk's from its start."""
    return steps_before(explorer) if talk == library.TOUR else 0


def ask_for(talk: str, index: int, present: bool) -> None:
    """A button's callback. Unlike the button's value, it outlasts a run that is cut short."""
    st.session_state[_ASKED] = talk, index, present


def start_if_asked() -> None:
    if asked := st.session_state.pop(_ASKED, None):
        _start(*asked)


def _start(talk: str, index: int, present: bool) -> None:
    """Go to a step's page."""
    step = (library.talk_named(talk) or Talk()).steps[index]
    explorer = step.explorer if step.explorer in EXPLORERS else next(iter(EXPLORERS))
    st.session_state[CUE] = talk, index + 1 - _offset(talk, explorer), present
    st.switch_page(f"pages/{explorer}.py")


def _place(explorer: str, name: str, number: int) -> Place | None:
    if (talk := library.talk_named(name)) is None:
        st.info("Looking for the talk that this browser keeps…")
        raise Halt
    index = number - 1 + _offset(name, explorer)
    return Place(name, talk, index) if 0 <= index < len(talk.steps) else None


def show_step(view: View[Any], step: Step, **staging: Any) -> None:
    """Put a step's view on the page. A broken one leaves the view as it is, and says why."""
    try:
        view.show(*opened(step), **staging)
        view.reveal(*step.look, from_top=True)
    except InputError as error:
        view.refuse_step(str(error), **staging)


def follow_cue(explorer: str, view: View[Any]) -> Place | None:
    """Take any step that has been asked for, and give the step that is showing."""
    if cue := st.session_state.get(CUE):
        name, number, present = cue
        place = _place(explorer, name, number)
        del st.session_state[CUE]
        if place is None:
            view.select(tour=0, talk="")
            if name != library.TOUR:
                st.warning(f"This browser keeps no such talk, or it has no step {number}.")
        elif place.step.explorer in EXPLORERS.keys() - {explorer}:
            view.select(tour=0, talk="", present=False)
            _start(name, place.index, present)
        else:
            show_step(view, place.step, talk=name, tour=number, present=present)
    return _place(explorer, view["talk"], view["tour"]) if view["tour"] > 0 else None


def _result_of(explorer: str, request: Any, work: Work[Any] | None = None, queue: str = "") -> Any:
    own = EXPLORERS[explorer]
    if work is None and (stored := own.examples.STORED.get(request)):
        return examples.stored(own.result, stored)
    work = work or own.run(request)
    name = getattr(work, "__qualname__", "")
    return run(f"caption {name}", queue or own.talks.queue_of(request), request, work)


def caption_of(explorer: str, step: Step, view: View[Any]) -> str:
    """The step's caption, with its facts read from the view as it now stands."""
    facts = EXPLORERS[explorer].talks.FACTS
    try:
        shown = view.current and Shown(view.current, view.selected, partial(_result_of, explorer))
        return filled_caption(step.caption, facts, shown)
    except CutawayError:
        return filled_caption(step.caption, facts, None)


def _move(view: View[Any], by: int) -> None:
    """From the step that was last asked for, so that quick presses add up."""
    view.go_to(st.session_state.get(CUE, ("", view["tour"]))[1] + by)


def bar(explorer: str, place: Place, view: View[Any]) -> Callable[[], None]:
    """Draw the bar. Call the result once the page is drawn, to fill the caption's facts in."""
    step, number, count = place.step, place.index + 1, len(place.talk.steps)
    with st.container(key="tour", horizontal=True, vertical_alignment="center"):
        words = st.container(width="stretch").empty()
        if step.notes:
            st.button("Notes", key="talk-notes", help="Open them in a window of their own")
        st.button("Back", key="talk-back", on_click=_move, args=(view, -1), disabled=number == 1)
        if number < count:
            st.button("Next", key="talk-next", on_click=_move, args=(view, 1))
        else:
            st.button("Finish", key="talk-next", on_click=view.finish_talk)
        st.button("End", help="Go back to the view that you had", on_click=view.end_tour)
    with st.container(key="clicker"):
        component("clicker", {"title": step.title, "notes": step.notes}, "talk-keys")

    def write(caption: str) -> None:
        title = f" {literal(step.title.strip())}" * bool(step.title.strip())
        words.markdown(f"**{number}/{count}{title}** &ensp;{literal(caption)}")

    write(filled_caption(step.caption, EXPLORERS[explorer].talks.FACTS, None))
    return lambda: write(caption_of(explorer, step, view))


def report_broken(place: Place, view: View[Any]) -> None:
    if view.step_fault:
        show_error(f"Step {place.index + 1} cannot be shown. {view.step_fault}")
        raise Halt
