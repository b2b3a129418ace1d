"""What every explorer's page has around its own content: the tour, presenting, and sharing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from backend.explorers import EXPLORERS
from backend.runtime.paths import ASSETS

from . import share
from .frame import PAGES, component, explained_errors, literal, open_page, set_icon
from .selections import Selection
from .view import View

R = TypeVar("R")


def _tour(name: str, view: View[Any]) -> None:
    number, names, count = view["tour"], list(EXPLORERS), len(view.tour)
    following = names[names.index(name) + 1 :][:1]
    if number > count and following:
        view.end_tour()
        staged = {"tour": "1", "present": str(view["present"]).lower()}
        st.switch_page(f"pages/{following[0]}.py", query_params=staged)
    if not 1 <= number <= count:
        return
    stop = view.tour[number - 1]
    onward = (
        "Next" if number < count else f"On to {PAGES[following[0]][0]}" if following else "Finish"
    )

    def arrows(back: str, on: str) -> None:
        st.button(
            "Back",
            key=back,
            shortcut=back,
            on_click=lambda: view.go_to(view["tour"] - 1),
            disabled=number == 1,
        )
        st.button(onward, key=on, shortcut=on, on_click=lambda: view.go_to(view["tour"] + 1))

    with st.container(key="tour", horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{number}/{count}** {literal(stop.sentence)}", width="stretch")
        arrows("Left", "Right")
        st.button("End", on_click=view.end_tour)
    with st.container(key="clicker"):
        arrows("PageUp", "PageDown")
        component("scroll", {"stop": number, "look": stop.look}, "scroller")


def _presenting(view: View[Any]) -> None:
    st.html(ASSETS / "web" / "presenting.css")
    with st.container(key="leave"):
        st.button(
            "Leave", shortcut="Esc", type="tertiary", on_click=lambda: view.select(present=False)
        )


@contextmanager
def explorer(name: str, purpose: str, example: R, selection: Selection) -> Iterator[View[R]]:
    """Frame a page that opens on the request `example`, and give the view that its widgets edit."""
    navigation = open_page(name, purpose)
    set_icon()
    view = View(example, selection, EXPLORERS[name].tour)
    st.session_state["presenting"] = view["present"]
    with navigation:
        st.space("stretch")
        st.button("Tour", icon=":material/tour:", type="tertiary", on_click=view.go_to, args=(1,))
        st.button(
            "Present",
            icon=":material/slideshow:",
            type="tertiary",
            on_click=lambda: view.select(present=True),
        )
        sharing = st.popover(
            "Share", icon=":material/share:", type="tertiary", key="share", on_change="rerun"
        )
    with st.container(gap=None):
        _tour(name, view)
        if view["present"]:
            _presenting(view)
        view.report_link()
    with explained_errors():
        yield view
    if sharing.open:
        with sharing:
            share.panel(PAGES[name][0], view)
