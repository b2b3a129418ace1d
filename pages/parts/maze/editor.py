"""The maze itself: clicking it, and what each edit did."""

from collections.abc import Collection
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from backend import examples
from backend.maze import MazeRequest, Solution, drawing, solve
from backend.maze.examples import EXAMPLE
from backend.maze.exchange import edge_name, read_edge, read_maze
from backend.maze.grid import Edge
from backend.maze.request import METHODS, MODELS, STRONGEST, Method
from backend.maze.results import LatentChange, LatentEdit
from backend.runtime.errors import InputError
from backend.runtime.records import fields_of

from ..charts import provenance
from ..frame import literal, question, show_error
from ..picture import picture
from ..running import last_result, run
from ..view import View
from . import comparison, maze_menu
from .state import ACCEPTED, NO_EDITS, REFUSAL, as_it_was, edit, first_ends

_HOW: dict[Method, str] = {
    "features": "Closing a passage turns off its SAE latents at its semicolon. Opening one clears a "
    "spare token and writes a whole semicolon there, so it shows where edges are kept, not what the "
    "SAE adds. For that, set single latents under Features.",
    "patch": "No SAE. Opening a passage copies a real semicolon's activation over the same spare token. "
    "Closing one copies its arrow's activation over its semicolon.",
    "token": "The input itself is rewritten. This is the ceiling for the other methods.",
    "probe": "A linear probe's direction for the edge is added or subtracted, with no SAE.",
    "random": "Random latents go on at the same token, cleared in the same way, and at the same norm as "
    "the SAE's edit. They do not open a passage, but a change this large can erase one.",
    "overlay": "The latents that all semicolons share are left alone, so a new edge is laid on top "
    "of the last one in the list.",
}


def _is_as_it_was(view: View[MazeRequest]) -> bool:
    maze = read_maze(view["maze"])
    ends = maze.origin, maze.target
    return not any(view[name] for name in NO_EDITS) and first_ends().get(maze.edges, ends) == ends


def toolbar(view: View[MazeRequest]) -> DeltaGenerator:
    """Draws the controls above the board, and gives the place for `maze_menu.export`."""
    with st.container(
        horizontal=True, vertical_alignment="center", gap="xxsmall", key="maze-tools"
    ):
        st.segmented_control(
            "Model",
            MODELS,
            format_func=str.title,
            required=True,
            label_visibility="collapsed",
            **view.bound("model", MODELS, latents=(), latent=-1),  # Each SAE numbers its own.
        )
        with st.popover("Maze", key="maze-menu"):
            exporting = maze_menu.choose(view)
        st.button("Undo", on_click=view.undo, disabled=not view.can_undo)
        st.button("Reset", on_click=edit, args=(view, as_it_was), disabled=_is_as_it_was(view))
        st.toggle(
            "Suggest", help="Mark the edits that change the true path", **view.bound("suggest")
        )
    return exporting


def _inspected(view: View[MazeRequest], solution: Solution) -> dict[Edge, int]:
    """The edges whose click shows a token's latents: all passages on that tab, and moved ones on any."""
    if (view["tab"], view["browse"]) == ("Features", "In this maze"):
        return {e: at for e, at in solution.positions.items() if edge_name(e) not in view["remove"]}
    return {edge: m.position for m in solution.moves for edge in (m.old, m.new) if edge}


def _click(view: View[MazeRequest], inspected: dict[Edge, int], pick: str) -> None:
    if ":" not in pick:
        row, column = map(int, pick.split(","))
        maze = read_maze(view["maze"])
        first_ends().setdefault(maze.edges, (maze.origin, maze.target))
        edit(view, lambda request: request.moving(view["moves"], (row, column)))
    elif (edge := read_edge(pick)) in inspected:
        view.select(position=inspected[edge], tab="Features", browse="In this maze")
    else:
        edit(view, lambda request: request.toggling(edge))


def _verdict(solution: Solution) -> None:
    request, maze = solution.request, solution.edited
    ties = maze.shortest_path_count()
    tied = f" {ties} paths tie for shortest, and any of them counts." * (ties > 1)
    if faults := solution.after.faults(maze):
        st.warning(literal("Wrong. " + " ".join(faults) + tied), icon=":material/close:")
    else:
        which = "the edited" if maze != request.original else "this"
        found = f"a shortest path of {which} {maze.shape_name} maze, in {len(solution.after.path) - 1} steps"
        st.success(f"Right: {found}.{tied}", icon=":material/check:")
    if request.intervenes and not solution.before.solves(request.original):
        st.caption("Before any edit, the model's path was wrong.")


def _in_use(request: MazeRequest) -> str:
    """The method, and whatever else is done to the model, whichever tab is open."""
    inside = request.method != "token"
    strength = f" at strength {request.strength:g}" * (inside and request.strength != 1)
    where = "the input stays the same" if inside else "the input is rewritten"
    parts = [f"Method: **{METHODS[request.method]}**{strength}; {where}."]
    parts += [f"Latents set: **{len(request.latents)}**."] * bool(request.latents)
    parts += [f"Heads silenced: **{', '.join(request.ablate)}**."] * bool(request.ablate)
    return " ".join(parts)


def board(view: View[MazeRequest], request: MazeRequest) -> Solution:
    drawn = st.container()  # Progress shows under the maze, so that the maze never moves.
    stored = request == EXAMPLE
    waiting = st.empty()
    if not (stored or view.can_undo or last_result("maze")):  # A link shows its own maze meanwhile.
        with waiting:
            picture(drawing.maze_svg(request.edited), "waiting")
    solution = examples.stored(Solution) if stored else run("maze", "maze", request, solve(request))
    waiting.empty()
    maze, suggest, inspected = solution.edited, view["suggest"], _inspected(view, solution)
    hints = maze.suggestions() if suggest else []
    with drawn:
        legend = drawing.legend(
            "Before edits" if request.intervenes else None, "Model", maze != request.original
        )
        paths = {"before edits": solution.before.path, "model": solution.after.path}
        rows = drawing.path_rows(paths | {"shortest": maze.shortest_path() or ()})
        ringed = {at: edge for edge, at in inspected.items() if view["tab"] == "Features"}
        markup = drawing.solution_svg(
            solution, hints, True, inspected, ringed.get(view["position"])
        )
        picture(
            markup + legend,
            "board",
            "The maze and its paths",
            rows,
            partial(_click, view, inspected),
        )
        if reason := st.session_state.pop(REFUSAL, None):
            show_error(f"That edit was not made. {reason}")
        with st.container(key="verdict"):
            _verdict(solution)
        st.caption(_in_use(request))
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


def board_with_tools(view: View[MazeRequest]) -> Solution:
    """The toolbar and the board. A refused edit is taken back, and the board says why."""
    exporting = toolbar(view)
    try:
        solution = board(view, view.request(MODELS))
    except InputError as error:
        accepted = st.session_state.get(ACCEPTED)
        same = accepted and (accepted.maze, accepted.model) == (view["maze"], view["model"])
        fields = fields_of(accepted) if same else NO_EDITS
        if all(view[name] == value for name, value in fields.items()):
            raise
        view.select(**fields)
        st.session_state[REFUSAL] = str(error)
        st.rerun()
    st.session_state[ACCEPTED] = solution.request
    with exporting:
        maze_menu.export(solution.edited)
    return solution


def _latent_changes(changes: Collection[LatentChange | LatentEdit]) -> None:
    st.caption(
        " · ".join(f"latent **{c.latent}**: {c.before:.1f} → {c.after:.1f}" for c in changes)
    )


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
    if not solution.edits and not solution.latent_edits:
        st.caption("Nothing yet. Click a wall or a passage.")
    for toggle in solution.edits:
        first, last = toggle.positions[0], toggle.positions[-1]
        place = f"tokens {first} to {last}"
        if method != "token":
            place = f"token {first}, `{solution.tokens[first]}`, moved by {toggle.norm:.1f}"
        st.write(
            f"**{'Opened' if toggle.added else 'Closed'} `{edge_name(toggle.edge)}`**: {place}"
        )
        if toggle.latents:
            _latent_changes(toggle.latents)
    moves = {move.position: str(move) for move in solution.moves}
    for position in dict.fromkeys(set_.position for set_ in solution.latent_edits):
        st.write(f"**Set latents at token {position}.** {literal(moves.get(position, ''))}")
        _latent_changes([set_ for set_ in solution.latent_edits if set_.position == position])
    if solution.edits:
        comparison.show(solution)
    with st.expander("The tokens that the model saw"):
        st.code(" ".join(solution.tokens), language=None, wrap_lines=True)
