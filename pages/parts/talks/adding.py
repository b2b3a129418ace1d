"""The menu that adds the view on screen to the visitor's talk."""

from dataclasses import replace
from typing import Any

import streamlit as st

from backend.explorers import EXPLORERS
from backend.runtime.errors import InputError
from backend.talks.talk import LONGEST, MOST_FIGURES, Step
from backend.talks.views import short_fields

from ..charts import exhibits
from ..frame import literal
from ..view import View
from . import library
from .player import Place

_TEXTS = ("title", "caption", "notes")


def facts_help(explorer: str) -> str:
    facts = EXPLORERS[explorer].talks.FACTS if explorer in EXPLORERS else {}
    listed = "".join(f"\n- `{{{name}}}`: {fact.__doc__}" for name, fact in facts.items())
    return f"What the room reads. These names in braces are filled in from the result:\n{listed}"


def _add(explorer: str, shown: dict[str, Any], instead_of: int | None) -> None:
    texts = {name: st.session_state[f"step-{name}"] for name in _TEXTS}
    step = Step(explorer, shown, **texts, look=tuple(st.session_state["step-look"]))
    steps = list(library.mine().steps)
    index = len(steps) if instead_of is None else instead_of
    steps[index : index + 1] = [step]
    try:
        library.store(library.MINE, replace(library.mine(), steps=tuple(steps)))
    except InputError as error:
        st.toast(literal(str(error)), icon=":material/error:")
    else:
        st.session_state["add-to-talk"] = False
        st.toast(f"This view is step {index + 1} of your talk.", icon=":material/co_present:")


def panel(explorer: str, view: View[Any], place: Place | None) -> None:
    if view.current is None or not exhibits():
        st.write("There is nothing to add until this page has a result.")
        return
    own = place if place and place.name == library.MINE else None
    step, titles = own.step if own else Step(""), {each.key: each.title for each in exhibits()}
    shown = short_fields(view.current) | short_fields(view.selection)
    with st.form("step", border=False, width=420):
        st.text_input("Title", step.title, LONGEST["title"], "step-title")
        hint = facts_help(explorer)
        st.text_area("Caption", step.caption, 70, LONGEST["caption"], "step-caption", hint)
        st.text_area("Speaker's notes", step.notes, 70, LONGEST["notes"], "step-notes")
        st.multiselect(
            "The figures that it is about",
            titles,
            [key for key in step.look if key in titles],
            titles.__getitem__,
            "step-look",
            max_selections=MOST_FIGURES,
            placeholder="The first ones on the page",
        )
        row = st.container(horizontal=True)
        row.form_submit_button(
            "Add to my talk", type="primary", on_click=_add, args=(explorer, shown, None)
        )
        if own:
            row.form_submit_button(
                f"Replace step {own.index + 1}", on_click=_add, args=(explorer, shown, own.index)
            )
