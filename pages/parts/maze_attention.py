"""Attention before and after the edits: on the maze, and as CircuitsVis patterns."""

import streamlit as st

from backend.maze import Solution, attend, drawing
from backend.maze.figures import pattern_html
from backend.maze.results import Attention

from .frame import literal, question
from .picture import picture
from .running import run


def _patterns(solution: Solution, views: dict[str, Attention], layer: int, head: int) -> None:
    question("What does this head read, over the whole text?")
    shown = st.radio("Patterns", list(views)[::-1], horizontal=True, label_visibility="collapsed")
    # CircuitsVis draws a random element id, so the same HTML is reused or the frame would reload.
    key = solution.request, layer, head, shown
    if st.session_state.get("patterns", (None,))[0] != key:
        st.session_state["patterns"] = key, pattern_html(views[shown], layer, head)
    st.iframe(st.session_state["patterns"][1], height=680, alt="CircuitsVis attention patterns")
    st.caption(
        "Rows read and columns are read; an edge's four tokens count as one. Hover for values."
    )


def show(solution: Solution) -> None:
    request = solution.request
    before, after = run("attention", "maze lens", request, attend(solution))
    views = (
        {"Before edits": before, "After edits": after}
        if solution.edits
        else {"No edits yet": after}
    )
    layers, heads = after.patterns.shape[:2]
    row = st.container(horizontal=True)
    layer = row.segmented_control(
        "Layer", range(layers), default=layers - 1, required=True, key="layer"
    )
    head = row.segmented_control("Head", range(heads), default=0, required=True, key="head")
    last = max(before.last_step, after.last_step, 1)
    step = row.slider(
        "Cells written so far", 0, last, min(solution.fork, last), key=f"step {hash(request)}"
    )

    question("Where does this head look while choosing the next cell?")
    steps = {name: min(step, view.last_step) for name, view in views.items()}
    weights = (
        w
        for n, v in views.items()
        for part in v.on_maze(layer, head, steps[n])
        for w in part.values()
    )
    top = max(0.05, *weights)
    for column, maze, (name, view) in zip(
        st.columns(2), (request.original, request.edited), views.items(), strict=False
    ):
        with column:
            picture(
                drawing.attention_svg(maze, view, layer, head, steps[name], top),
                f"attention {name}",
            )
            chances = ", ".join(
                f"{token} {p:.0%}" for token, p in view.likely_next(steps[name]).items()
            )
            st.caption(f"**{name}.** Next: {literal(chances)}")
    st.caption(
        f"Blue bars are attention to edges in the list, and blue squares to cells in the question "
        f"and path; full blue is {top:.0%}. Orange labels are next-cell probabilities."
    )
    _patterns(solution, views, layer, head)
