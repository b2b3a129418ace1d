"""The visitor's talks. The browser keeps them, and the server holds a copy only for the session."""

import time
from typing import Any

import streamlit as st

from backend.runtime.errors import InputError
from backend.talks.talk import Talk, from_text, to_text
from backend.tours import whole_tour

from ..frame import component

TOUR, MINE, SHARED = "", "mine", "shared"
"""The talks that a link's `talk` can name. The shared one is the last that came in a link."""
_UNDO_DEPTH = 30


def _state() -> dict[str, Any]:
    fresh = {"talks": {}, "heard": False, "unsaved": {}, "serial": "", "earlier": [], "full": False}
    return st.session_state.setdefault("library", fresh)


def talk_named(name: str) -> Talk | None:
    """None until the browser has said what it keeps."""
    if name == TOUR:
        return whole_tour()
    return _state()["talks"].get(name, Talk() if _state()["heard"] else None)


def mine() -> Talk:
    return talk_named(MINE) or Talk()


def store(name: str, talk: Talk) -> None:
    """Keep `talk`. Raises InputError, and changes nothing, if it is past the limits."""
    state, text = _state(), to_text(talk)
    if name == MINE:
        state["earlier"] = [*state["earlier"], mine()][-_UNDO_DEPTH:]
    state["talks"][name], state["unsaved"][name], state["serial"] = talk, text, str(time.time_ns())


def can_undo() -> bool:
    return bool(_state()["earlier"])


def undo() -> None:
    *earlier, last = _state()["earlier"]
    store(MINE, last)
    _state()["earlier"] = earlier


def _hear() -> None:
    state, told = _state(), st.session_state["keeper"].get("kept") or {}
    state.update(heard=True, unsaved={}, full=told.get("full", False))
    for name in (MINE, SHARED):
        if isinstance(text := told.get(name), str) and not state["full"]:
            try:
                state["talks"][name] = from_text(text)
            except InputError as error:
                st.toast(f"The talk that this browser kept cannot be read. {error}")


def keep(wanted: bool) -> None:
    """Write changes to the browser's storage. If `wanted`, it answers even when it holds nothing."""
    state = _state()
    data = {name: state[name] for name in ("heard", "unsaved", "serial")} | {"wanted": wanted}
    component("keeper", data, "keeper", on_kept_change=_hear)
    if state["full"]:
        st.toast("This browser would not keep your talk. Save it as a file, on the Talk page.")
