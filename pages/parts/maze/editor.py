"""The maze itself: clicking it, replacing it, and what each edit did."""

from typing import Any

import streamlit as st

from backend import examples
from backend.maze import MazeRequest, Solution, drawing, solve
from backend.maze.examples import EXAMPLE, SEED
from backend.maze.exchange import as_ascii, as_tokens, edge_name, read_edge
from backend.maze.grid import GRID
from backend.maze.request import METHODS, MODELS, STRONGEST, Method, seeded_maze
from backend.runtime.errors import InputError
from backend.text.files import decoded

from ..charts import provenance
from ..frame import literal, question
from ..picture import picture
from ..running import last_result, run
from ..view import View

_HOW: dict[Method, str] = {
    "features": "An edge is its own latents plus those that all semicolons share. Closing it turns "
    "them off at its semicolon. Opening one writes them over a token that later blocks ignore.",
    "token": "The input itself is rewritten. This is the ceiling for the other methods.",
    "probe": "A linear probe's direction for the edge is added or subtracted, with no SAE.",
    "random": "Random latents are switched on, at the same place and with the same norm. They never open an edge, "
    "but any change this large erases one.",
    "overlay": "The latents that all semicolons share are left alone, so a new edge is laid on top "
    "of the last one in the list.",
}


def _request(view: View[MazeRequest]) -> MazeRequest:
    return MazeRequest(view["maze"], add=view["add"], remove=view["remove"])


def _replace_maze(view: View[MazeRequest], source: str) -> None:
    """Bad text is left in its box with a message, and the maze on the board stays."""
    state = st.session_state
    state["maze fault"] = None
    try:
        if source == "seed":
            text = seeded_maze(state["seed"], state["size"], state["loops"])
        elif source == "pasted":
            text = state["pasted"]
        elif state["uploaded"]:
            text = decoded(state["uploaded"].getvalue(), state["uploaded"].name)
        else:
            return
        view.change(maze=MazeRequest(text).maze, add=(), remove=(), step=-1)
    except InputError as error:
        state["maze fault"] = str(error)


def _maze_menu(view: View[MazeRequest]) -> None:
    new, load, save = st.tabs(["New", "Paste or upload", "Export"])
    with new:
        redraw: dict[str, Any] = {"on_change": _replace_maze, "args": (view, "seed")}
        hint = "A passage can be closed only if a loop offers a way round."
        st.number_input("Seed", 0, 10**6, SEED, key="seed", **redraw)
        st.slider("Size", 3, GRID, GRID, key="size", **redraw)
        st.slider("Loops", 0, 4, 1, key="loops", help=hint, **redraw)
        st.button("Draw this maze", on_click=_replace_maze, args=(view, "seed"))
    with load:
        with st.form("paste", border=False):
            st.text_area("A maze in maze-dataset's token or ASCII form", key="pasted", height=150)
            st.form_submit_button("Load", on_click=_replace_maze, args=(view, "pasted"))
        if fault := st.session_state.get("maze fault"):
            st.error(literal(fault), icon=":material/error:")
        st.file_uploader(
            "Or a text file", key="uploaded", on_change=_replace_maze, args=(view, "file")
        )
    with save:
        maze = _request(view).edited
        st.caption("The maze with your edits, and its true shortest path.")
        for name, write in (("tokens", as_tokens), ("ASCII", as_ascii)):
            text = write(maze, maze.shortest_path() or ())
            st.download_button(
                f"Download as {name}", text, f"maze-{name.lower()}.txt", on_click="ignore"
            )
        st.code(text, language=None)


def toolbar(view: View[MazeRequest]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.segmented_control(
            "Model",
            MODELS,
            format_func=str.title,
            required=True,
            label_visibility="collapsed",
            **view.bound("model", MODELS),
        )
        with st.popover("Maze", key="maze-menu"):
            _maze_menu(view)
        st.button("Undo", on_click=view.undo, disabled=not view.can_undo)
        edited = bool(view["add"] or view["remove"])
        st.button("Reset", on_click=lambda: view.change(add=(), remove=()), disabled=not edited)
        st.toggle("Suggest an edit", **view.bound("suggest"))


def _click(view: View[MazeRequest], pick: str) -> None:
    request = _request(view)
    if ":" in pick:
        request = request.toggling(read_edge(pick))
    else:
        row, column = map(int, pick.split(","))
        request = request.moving(view["moves"], (row, column))
    view.change(maze=request.maze, add=request.add, remove=request.remove, step=-1, edge="")


def _verdict(solution: Solution) -> None:
    request = solution.request
    if faults := solution.after.faults(request.edited):
        st.warning(literal("Wrong. " + " ".join(faults)), icon=":material/close:")
    else:
        where = "the edited maze" if solution.edits else "this maze"
        steps = len(solution.after.path) - 1
        st.success(f"Right: a shortest path of {where}, in {steps} steps.", icon=":material/check:")
    if solution.edits and not solution.before.solves(request.original):
        st.caption("Before any edit, the model's path was wrong.")


def board(view: View[MazeRequest], request: MazeRequest) -> Solution:
    drawn = st.container()  # Progress shows under the maze, so that the maze never moves.
    stored = request == EXAMPLE
    waiting = st.empty()
    if not (stored or view.can_undo or last_result("maze")):  # A link shows its own maze meanwhile.
        with waiting:
            picture(drawing.maze_svg(request.edited), "waiting")
    solution = examples.stored(Solution) if stored else run("maze", "maze", request, solve(request))
    waiting.empty()
    suggest = view["suggest"]
    hints = request.edited.suggestions() if suggest else []
    with drawn:
        legend = drawing.legend(
            "Before edits" if solution.edits else None, "Model", bool(solution.edits)
        )
        paths = {"before edits": solution.before.path, "model": solution.after.path}
        rows = drawing.path_rows(paths | {"shortest": request.edited.shortest_path() or ()})
        markup = drawing.solution_svg(solution, hints) + legend
        picture(markup, "board", "The maze and its paths", rows, lambda pick: _click(view, pick))
        _verdict(solution)
        if suggest:
            st.caption(
                "Toggling a ◆ changes the true path."
                if hints
                else "No one edit changes the true path."
            )
        st.container(key="aside").radio(
            "Clicking a cell moves the",
            ("origin", "target"),
            format_func=lambda end: f"{end} ({'S' if end == 'origin' else 'E'})",
            horizontal=True,
            **view.bound("moves"),
        )
        provenance(request.model.title(), solution.device, stored)
    return solution


def edit_details(view: View[MazeRequest], solution: Solution | None) -> None:
    method: Method = view["method"]
    st.radio(
        "Make the edits with",
        METHODS,
        format_func=METHODS.get,
        horizontal=True,
        **view.bound("method"),
    )
    st.caption(_HOW[method])
    st.slider(
        "Strength", 0.0, STRONGEST, step=0.05, disabled=method == "token", **view.bound("strength")
    )
    if solution is None:
        return
    question("What did each edit change?")
    if not solution.edits:
        st.caption("Nothing yet. Click a wall or a passage.")
    for edit in solution.edits:
        place = f"tokens {edit.positions[0]} to {edit.positions[-1]}"
        if method != "token":
            place = f"token {edit.positions[0]}, `{solution.tokens[edit.positions[0]]}`, moved by {edit.norm:.1f}"
        st.write(f"**{'Opened' if edit.added else 'Closed'} `{edge_name(edit.edge)}`**: {place}")
        if edit.latents:
            st.caption(
                " · ".join(
                    f"latent **{c.latent}**: {c.before:.1f} → {c.after:.1f}" for c in edit.latents
                )
            )
    with st.expander("The tokens that the model saw"):
        st.code(" ".join(solution.tokens), language=None, wrap_lines=True)
