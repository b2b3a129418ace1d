"""Showing the backend's SVG and HTML, and hearing clicks on its `data-pick` elements."""

from collections.abc import Callable

import streamlit as st

from backend.runtime.settings import ASSETS

_SCRIPT = (ASSETS / "web" / "picks.js").read_text(encoding="utf-8")


def picture(markup: str, key: str, on_pick: Callable[[str], None] = lambda _: None) -> None:
    """`markup` must come from a backend figure function, which escapes users' text."""

    def hear() -> None:
        for serial, pick in (st.session_state[key].get("picks") or {}).get("picks", ()):
            if serial > st.session_state.get(f"heard {key}", 0):
                st.session_state[f"heard {key}"] = serial
                on_pick(pick)

    component = st.components.v2.component(
        "picture", html='<div class="picture"></div>', js=_SCRIPT, isolate_styles=False
    )
    component(data=markup, key=key, on_picks_change=hear)
