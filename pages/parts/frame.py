"""The frame of every page, and text that stays text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import plotly.graph_objects as go
import streamlit as st

from backend.runtime.device import unused_gpu_warning
from backend.runtime.errors import CutawayError
from backend.runtime.settings import ASSETS

PAGES = {
    "home": ("Cutaway", ":material/home:"),
    "focality": ("Focality", ":material/grid_on:"),
    "occam": ("OccamLLM", ":material/function:"),
    "maze": ("Maze", ":material/route:"),
}


def open_page(title: str, purpose: str) -> None:
    """Each page calls this itself, because a deep link to a fresh server can skip `app.py`."""
    st.set_page_config(page_title=title, page_icon=str(ASSETS / "web" / "icon.svg"), layout="wide")
    st.html(ASSETS / "web" / "style.css")
    with st.container(horizontal=True, key="navigation"):
        for name, (label, icon) in PAGES.items():
            st.page_link(f"pages/{name}.py", label=label, icon=icon)
    st.html(f'<div class="heading"><h1>{title}</h1><p>{purpose}</p></div>')


def literal(text: str) -> str:
    """Markdown that shows exactly `text`: `$5 + $3` is no formula, and `2*3*4` no emphasis."""
    escaped = re.sub(r"[\\`*_{}\[\]<>#+|~$&!-]", r"\\\g<0>", text.replace("\n", "↵"))
    return re.sub(
        r"(?<=:)(?=[a-zA-Z/])|(?<=www)(?=\.)|(?<=@)", "\u200b", escaped
    )  # No icon or link.


@contextmanager
def explained_errors() -> Iterator[None]:
    """Show a failure's message in place of the rest of the block."""
    try:
        yield
    except CutawayError as error:
        st.error(literal(str(error)), icon=":material/error:")


def question(title: str) -> None:
    st.html(f'<div class="question">{title}</div>')


def chart(figure: go.Figure, key: str, reading: str = "") -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False})
    if reading:
        st.caption(literal(reading))


def provenance(model: str, device: str, stored: bool) -> None:
    if stored:
        st.caption(f"A stored run of {literal(model)}. Change anything to run it live.")
        return
    st.caption(f"A live run of {literal(model)} on the {device.upper()}, in float32.")
    if warning := unused_gpu_warning(device):
        st.warning(warning)
