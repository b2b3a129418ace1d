"""The frame of every page, and text that stays text."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from backend.runtime.device import unused_gpu_warning
from backend.runtime.errors import CutawayError
from backend.runtime.exports import Exhibit, Rows, tabulated
from backend.runtime.settings import ASSETS

PAGES = {
    "home": ("Cutaway", ":material/home:"),
    "focality": ("Focality", ":material/grid_on:"),
    "occam": ("OccamLLM", ":material/function:"),
    "maze": ("Maze", ":material/route:"),
}
_PRESENTED_TYPE = 16


def open_page(name: str, purpose: str) -> Any:
    """Gives the navigation bar. Each page calls this, since a deep link can skip `app.py`."""
    title = PAGES[name][0]
    st.set_page_config(page_title=title, page_icon=str(ASSETS / "web" / "icon.svg"), layout="wide")
    for sheet in ("style.css", "figures.css"):
        st.html(ASSETS / "web" / sheet)
    st.session_state.update(exhibits=[], presenting=False)
    with (
        navigation := st.container(horizontal=True, vertical_alignment="center", key="navigation")
    ):
        for page, (label, icon) in PAGES.items():
            st.page_link(f"pages/{page}.py", label=label, icon=icon)
    st.html(f'<div class="heading"><h1>{title}</h1><p>{purpose}</p></div>')
    return navigation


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
    st.html(f'<div class="question">{escape(title)}</div>')


def component(
    script: str, data: Any, key: str, html: str = "<div></div>", **callbacks: Any
) -> None:
    """Runs one of the scripts in `assets/web`."""
    code = (ASSETS / "web" / f"{script}.js").read_text(encoding="utf-8")
    mount = st.components.v2.component(script, html=html, js=code, isolate_styles=False)
    mount(data=data, key=key, **callbacks)


def exhibits() -> list[Exhibit]:
    """What this run has drawn so far, for exporting."""
    return st.session_state["exhibits"]


def plot(figure: go.Figure, key: str, **options: Any) -> None:
    if st.session_state["presenting"]:
        large = {"size": _PRESENTED_TYPE}
        figure.update_layout(title_font_size=_PRESENTED_TYPE + 4, legend_font=large)
        figure.update_xaxes(tickfont=large, title_font=large).update_yaxes(
            tickfont=large, title_font=large
        )
    st.plotly_chart(
        figure, key=key, config={"displayModeBar": False}, alt=figure.layout.title.text, **options
    )


def chart(
    figure: go.Figure,
    key: str,
    reading: str = "",
    rows: Rows = (),
    on_click: Callable[[Any, Any], None] | None = None,
) -> None:
    """`on_click` is given the x and y of a clicked point."""

    def clicked() -> None:
        for point in st.session_state[key]["selection"]["points"][:1]:
            assert on_click
            on_click(point["x"], point["y"])

    plot(figure, key, **{"on_select": clicked, "selection_mode": "points"} if on_click else {})
    exhibits().append(Exhibit(key, figure.layout.title.text, figure, reading, rows))
    if reading:
        st.caption(literal(reading))


def table(title: str, rows: Rows, key: str) -> None:
    question(title)
    st.container(key=key).table(list(rows))
    exhibits().append(tabulated(key, title, rows))


def provenance(model: str, device: str, stored: bool) -> None:
    if stored:
        st.caption(f"A stored run of {literal(model)}. Edit it to run the model live.")
        return
    st.caption(f"A live run of {literal(model)} on the {device.upper()}.")
    if warning := unused_gpu_warning(device):
        st.warning(warning)
