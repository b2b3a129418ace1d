"""The Talk page's actions: present, prepare, and take the talk away as a file, a link or slides."""

from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from backend.talks.export import faults_of
from backend.talks.printing import NO_BROWSER, as_pdf, can_print
from backend.talks.slides import Slide, slides_html
from backend.talks.talk import Talk, packed, to_text

from ..frame import show_error
from . import player
from .rehearsal import rehearse


@dataclass
class _Preparation:
    talk: Talk
    slides: list[Slide] = field(default_factory=list)

    @property
    def done(self) -> bool:
        return len(self.slides) == len(self.talk.steps)


def _preparation(talk: Talk) -> _Preparation | None:
    found = st.session_state.get("preparation")
    return found if found and found.talk == talk else None


def _set(preparation: _Preparation | None) -> None:
    st.session_state["preparation"] = preparation


def _slides(talk: Talk) -> None:
    ready = (preparation := _preparation(talk)) is not None and preparation.done
    slides, hint = preparation.slides if preparation else [], None if ready else "Prepare it first"
    st.download_button(
        "Slides as HTML",
        lambda: slides_html(talk, slides),
        "talk.html",
        help=hint,
        on_click="ignore",
        disabled=not ready,
    )
    st.download_button(
        "PDF",
        lambda: as_pdf(slides_html(talk, slides)),
        "talk.pdf",
        help=hint if can_print() else NO_BROWSER,
        on_click="ignore",
        disabled=not (ready and can_print()),
    )


def actions(name: str, talk: Talk) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        present = partial(player.ask_for, name, 0, True)
        st.button("Present", type="primary", icon=":material/slideshow:", on_click=present)
        hint = "Run every step now, so that each appears at once"
        st.button("Prepare", help=hint, on_click=_set, args=(_Preparation(talk),))
        st.download_button("Save the file", to_text(talk), "talk.json", on_click="ignore")
        with st.popover("Link", key="talk-link"):
            if link := packed(talk):
                st.caption("This link holds the whole talk, with its notes.")
                st.code(f"{st.context.url}?{urlencode({'talk': link})}", language=None, width=440)
            else:
                st.write("This talk is too long for a link. Save its file instead.")
        _slides(talk)


def prepare(talk: Talk) -> bool:
    """Say how far preparing has come, and take its next step. False once there is none to take."""
    if not (preparation := _preparation(talk)):
        return False
    done, count = len(preparation.slides), len(talk.steps)
    if preparation.done:
        faults = faults_of(preparation.slides)
        st.success(f"{count - len(faults)} of {count} steps are ready.", icon=":material/check:")
        for fault in faults:
            show_error(fault)
        return False
    st.progress(done / count, f"Preparing step {done + 1} of {count}…")
    st.button("Stop", "stop-preparing", on_click=_set, args=(None,))
    with st.container(key="backstage"):
        preparation.slides.append(rehearse(preparation.talk.steps[done]))
    return True
