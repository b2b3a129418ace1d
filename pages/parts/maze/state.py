"""What the maze page remembers beside its link, and how an edit reaches the link."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from backend.maze import MazeRequest
from backend.maze.grid import Cell, Edge
from backend.runtime.errors import InputError
from backend.runtime.records import field_names, fields_of

from ..view import View

NO_EDITS: dict[str, Any] = {"add": (), "remove": (), "latents": (), "ablate": ()}
NO_FOCUS: dict[str, Any] = {"step": -1, "edge": ""}
"""Selections that an edit outdates, set back to the page's own choice."""
REFUSAL = "maze refusal"
"""The session's key for the reason why the last edit was not made."""
ACCEPTED = "maze accepted"
"""The session's key for the last request that ran."""


def first_ends() -> dict[tuple[Edge, ...], tuple[Cell, Cell]]:
    """By a maze's edges: its origin and target before a click first moved one."""
    return st.session_state.setdefault("maze ends", {})


def edit(view: View[MazeRequest], change: Callable[[MazeRequest], MazeRequest]) -> None:
    """Make one change that can be undone, or keep the reason why it is refused."""
    try:
        request = change(MazeRequest(**{name: view[name] for name in field_names(MazeRequest)}))
    except InputError as error:
        st.session_state[REFUSAL] = str(error)
    else:
        view.change(**fields_of(request), **NO_FOCUS)


def as_it_was(request: MazeRequest) -> MazeRequest:
    """The request with no edit, and with its ends where they began."""
    maze = request.original
    origin, target = first_ends().get(maze.edges, (maze.origin, maze.target))
    return replace(request, **NO_EDITS).moving("origin", origin).moving("target", target)
