"""The address bar: writing a view's link there, and telling a new link from an echo of an old one.

The browser sends its address with every click, so a quick click still carries the link before the
last. The Back button sends an earlier link too, so a script in the page says when it was pressed.
"""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from .frame import component

Link = dict[str, str]

_REMEMBERED = 20


class Address:
    def __init__(self, page: str) -> None:
        """`page` tells this page from the others."""
        fresh: dict[str, Any] = {"page": page, "known": [], "written": None, "moved": False}
        self._state: dict[str, Any] = st.session_state.setdefault("address", fresh)
        self._arriving = st.session_state.get("page before", page) != st.session_state.get(
            "page", page
        )
        if self._arriving or self._state["page"] != page:
            self._state.update(fresh)
        self._script: Any = None

    def new_link(self) -> Link | None:
        """The link in the address bar, if the visitor has come to it since the last run."""
        link, state = st.query_params.to_dict(), self._state
        moved, state["moved"] = state["moved"], False
        if not link or link == state["written"] or (link in state["known"] and not moved):
            return None
        self._remember(link)
        return link

    def _remember(self, link: Link) -> None:
        self._state.update(written=link, known=[*self._state["known"], link][-_REMEMBERED:])

    def listen(self) -> None:
        """Mount the script that reports the Back and Forward buttons."""
        component(
            "history", None, "history", on_moved_change=lambda: self._state.update(moved=True)
        )
        self._script = st.empty()

    def write(self, link: Link) -> None:
        """Put `link` in the address bar.

        While the browser changes page, Streamlit's write would land on the page that is being left.
        So then a script makes it, once this page is showing.
        """
        if self._arriving and self._script:
            with self._script:
                component("address", urlencode(link), "arrival")
        elif link != self._state["written"]:
            st.query_params.from_dict(link)
        self._remember(link)
