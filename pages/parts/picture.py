"""Showing the backend's SVG and HTML, and hearing clicks on its `data-pick` elements."""

from collections.abc import Callable

import streamlit as st

from backend.runtime.settings import ASSETS

_SCRIPT = (ASSETS / "web" / "picks.js").read_text(encoding="utf-8")


def picture(markup: str, key: str, on_pick: Callable[[str], None] = lambda _: None) -> None:
    """`markup` must come from a backend figure function, which escapes users' text."""

    heard = st.session_state.setdefault("heard", {})

    def unheard() -> list[tuple[int, str]]:
        picks = (st.session_state.get(key) or {}).get("picks") or ()
        return [(serial, pick) for serial, pick in picks if serial > heard.get(key, 0)]

    def hear() -> None:
        for serial, pick in unheard():
            on_pick(pick)
            heard[key] = serial

    if unheard():  # A newer click stopped the callback part of the way through.
        hear()
        st.rerun()
    component = st.components.v2.component(
        "picture", html='<div class="picture"></div>', js=_SCRIPT, isolate_styles=False
    )
    component(data=markup, key=key, on_picks_change=hear)
