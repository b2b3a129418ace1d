"""The Talk page's list of steps: opening a talk, and reordering, editing and deleting its steps."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from backend.runtime.errors import InputError
from backend.talks.talk import LONGEST, Step, Talk, from_bytes, unpacked
from backend.talks.views import opened

from ..frame import PAGES, explained_errors, literal, show_error
from . import library, player
from .adding import facts_help

_NAMES = {library.MINE: "My talk", library.TOUR: "The tour", library.SHARED: "From a link"}


def _store(talk: Talk) -> None:
    try:
        library.store(library.MINE, talk)
        st.session_state["which talk"] = library.MINE
    except InputError as error:
        st.session_state["talk fault"] = str(error)


def _store_steps(steps: Sequence[Step]) -> None:
    _store(replace(library.mine(), steps=tuple(steps)))


def _open_file() -> None:
    try:
        if file := st.session_state["talk-file"]:
            _store(from_bytes(file.getvalue()))
    except InputError as error:
        st.session_state["talk fault"] = str(error)


def chosen_talk() -> str:
    """The name of the talk to show. One that came in the link is kept beside the visitor's own."""
    state = st.session_state
    if (link := st.query_params.get("talk")) is not None and link != state.get("talk link"):
        with explained_errors():
            library.store(library.SHARED, unpacked(link))
            state.update({"talk link": link, "which talk": library.SHARED})
    shared = library.talk_named(library.SHARED)
    names = [name for name in _NAMES if name != library.SHARED or (shared and shared.steps)]
    state["talk-choice"] = state.get("which talk", library.MINE)
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.segmented_control(
            "Talk",
            names,
            format_func=_NAMES.__getitem__,
            required=True,
            key="talk-choice",
            label_visibility="collapsed",
            on_change=lambda: state.update({"which talk": state["talk-choice"]}),
        )
        with st.popover("Open a file", icon=":material/folder_open:", key="open-talk"):
            label = "It takes the place of your talk, which Undo brings back"
            st.file_uploader(label, key="talk-file", on_change=_open_file)
        st.button("Undo", "undo-talk", on_click=library.undo, disabled=not library.can_undo())
    if fault := state.pop("talk fault", None):
        show_error(fault)
    return library.MINE if name is None else name


def _move(index: int, to: int | None) -> None:
    steps = list(library.mine().steps)
    step = steps.pop(index)
    _store_steps(steps if to is None else [*steps[:to], step, *steps[to:]])
    st.session_state["editing"] = None


def _edit(index: int) -> None:
    steps = list(library.mine().steps)
    texts = {
        name: st.session_state[f"edit-{name}-{index}"] for name in ("title", "caption", "notes")
    }
    steps[index] = replace(steps[index], **texts)
    _store_steps(steps)
    st.session_state["editing"] = None


def _form(index: int, step: Step) -> None:
    with st.form("edit-step", border=False):
        st.text_input("Title", step.title, LONGEST["title"], f"edit-title-{index}")
        hint = facts_help(step.explorer)
        st.text_area("Caption", step.caption, 70, LONGEST["caption"], f"edit-caption-{index}", hint)
        st.text_area("Speaker's notes", step.notes, 70, LONGEST["notes"], f"edit-notes-{index}")
        st.form_submit_button("Keep", type="primary", on_click=_edit, args=(index,))
    st.caption("To change its view, press Show, change it, and replace it under “Add to talk”.")


def _tools(index: int, step: Step, count: int) -> None:
    def editing() -> None:
        st.session_state["editing"] = index

    st.button("Edit", f"edit-{index}", on_click=editing, disabled=bool(step.fault))
    st.button("Up", f"up-{index}", on_click=_move, args=(index, index - 1), disabled=index == 0)
    st.button(
        "Down",
        f"down-{index}",
        on_click=_move,
        args=(index, index + 1),
        disabled=index == count - 1,
    )
    st.button("Delete", f"delete-{index}", on_click=_move, args=(index, None))


def _step(name: str, talk: Talk, index: int) -> None:
    step = talk.steps[index]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        page, icon = PAGES.get(step.explorer, ("Unknown", ":material/error:"))
        title = literal(step.title.strip() or page)
        st.markdown(
            f"{icon} **{index + 1}\\. {title}**  \n{literal(step.caption)}", width="stretch"
        )
        st.button("Show", f"show-{index}", on_click=player.ask_for, args=(name, index, False))
        if name == library.MINE:
            _tools(index, step, len(talk.steps))
    try:
        opened(step)
    except InputError as error:
        show_error(f"Step {index + 1} cannot be shown. {error}")
    if name == library.MINE and st.session_state.get("editing") == index:
        _form(index, step)


def show(name: str, talk: Talk) -> None:
    if name == library.MINE:
        st.session_state["talk-title"] = talk.title
        st.text_input(
            "The talk's title",
            max_chars=LONGEST["title"],
            key="talk-title",
            on_change=lambda: _store(replace(library.mine(), title=st.session_state["talk-title"])),
        )
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{literal(talk.title.strip())}**")
            added = [*library.mine().steps, *talk.steps]
            st.button("Add these steps to my talk", on_click=_add_all, args=(added,))
    for index in range(len(talk.steps)):
        with st.container(border=True, key=f"step-row-{index}"):
            _step(name, talk, index)


def _add_all(steps: Sequence[Step]) -> None:
    try:
        _store_steps(steps)
    except InputError as error:
        st.session_state["talk fault"] = str(error)
