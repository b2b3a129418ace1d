"""Attention before and after the edits: on the maze, and as CircuitsVis patterns."""

import streamlit as st

from backend.maze import MazeRequest, Solution, attend, drawing
from backend.maze.figures import pattern_html
from backend.maze.results import Attention
from backend.models.waits import expected_seconds

from ..frame import literal, question
from ..picture import picture
from ..running import run
from ..view import View

_LENS_SECONDS = 8
"""Importing TransformerLens is the only long wait here."""


def _patterns(
    view: View[MazeRequest], solution: Solution, views: dict[str, Attention], layer: int, head: int
) -> None:
    question("What does this head read, over the whole text?")
    names = list(views)[::-1]
    shown = st.radio(
        "Patterns",
        names,
        horizontal=True,
        label_visibility="collapsed",
        **view.bound("patterns", names, names[0]),
    )
    # CircuitsVis draws a random element id, so the same HTML is reused or the frame would reload.
    key = solution.request, layer, head, shown
    if st.session_state.get("patterns", (None,))[0] != key:
        st.session_state["patterns"] = key, pattern_html(views[shown], layer, head)
    st.iframe(st.session_state["patterns"][1], height=680, alt="CircuitsVis attention patterns")
    st.caption(
        "Rows read and columns are read; an edge's four tokens count as one. Hover for values."
    )


def show(view: View[MazeRequest], solution: Solution) -> None:
    request = solution.request
    before, after = run(
        "attention",
        "maze lens",
        request,
        attend(solution),
        seconds=expected_seconds() + _LENS_SECONDS,
    )
    views = (
        {"Before edits": before, "After edits": after}
        if solution.edits
        else {"No edits yet": after}
    )
    layers, heads = after.patterns.shape[:2]
    row = st.container(horizontal=True)
    layer = row.segmented_control(
        "Layer", range(layers), required=True, **view.bound("layer", range(layers), layers - 1)
    )
    head = row.segmented_control(
        "Head", range(heads), required=True, **view.bound("head", range(heads), 0)
    )
    last = max(before.last_step, after.last_step, 1)
    step = row.slider(
        "Cells written so far",
        0,
        last,
        **view.bound("step", range(last + 1), min(solution.fork, last)),
    )

    question("Where does this head look while choosing the next cell?")
    steps = {name: min(step, seen.last_step) for name, seen in views.items()}
    weights = (
        w
        for n, v in views.items()
        for part in v.on_maze(layer, head, steps[n])
        for w in part.values()
    )
    top = max(0.05, *weights)
    for column, maze, (name, seen) in zip(
        st.columns(2), (request.original, request.edited), views.items(), strict=False
    ):
        with column:
            picture(
                drawing.attention_svg(maze, seen, layer, head, steps[name], top),
                f"attention-{name.split()[0].lower()}",
                f"Attention on the maze: {name.lower()}",
                drawing.value_rows(*seen.on_maze(layer, head, steps[name])),
            )
            chances = ", ".join(
                f"{token} {p:.0%}" for token, p in seen.likely_next(steps[name]).items()
            )
            st.caption(f"**{name}.** Next: {literal(chances)}")
    st.caption(
        f"Blue bars are attention to edges in the list, and blue squares to cells in the question "
        f"and path; full blue is {top:.0%}. Orange labels are next-cell probabilities."
    )
    _patterns(view, solution, views, layer, head)
