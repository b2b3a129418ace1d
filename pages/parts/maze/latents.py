"""Single latents: a card for each one at a passage, with controls that set or swap it."""

from functools import partial

import streamlit as st

from backend.maze import MazeRequest, Solution, drawing, figures, inspect_token
from backend.maze.dictionary import Dictionary
from backend.maze.exchange import edge_name, read_edge
from backend.maze.grid import GRID
from backend.maze.notation import LARGEST_VALUE, LatentValue
from backend.maze.results import LatentChange, Passage
from backend.maze.tokens import CELL_OF

from ..frame import literal
from ..picture import picture
from ..running import run
from ..view import View
from .state import edit

_IN_A_ROW = 3


def _set(view: View[MazeRequest], *values: LatentValue) -> None:
    edit(view, lambda request: request.setting(*values))


def _places(solution: Solution) -> dict[int, str]:
    """A label for each token that holds a passage, in the order of the passages on the board."""
    edges = {position: edge for edge, position in solution.positions.items()}
    return {
        at: f"{edge_name(edges[at])} (token {at})" for at in sorted(edges, key=edges.__getitem__)
    }


def where_it_fires(dictionary: Dictionary, index: int, key: str) -> None:
    """A latent on the board: bars for its mean at an edge's semicolon, squares on a cell's token."""
    latent = dictionary.latents[index]
    on_cells = {CELL_OF[token]: level for token, level in latent.cells.items()}
    on_edges = {read_edge(name): level for name, level in latent.edges.items()}
    top = max([1e-6, *on_cells.values(), *on_edges.values()])
    picture(
        drawing.grid_svg(GRID, on_cells, on_edges, top),
        key,
        f"Where latent {index} fires",
        drawing.value_rows(on_cells, on_edges),
    )


def _card(
    view: View[MazeRequest], dictionary: Dictionary, passage: Passage, latent: LatentChange
) -> None:
    index, at = latent.latent, partial(LatentValue, passage.position, latent.latent)
    st.markdown(f"**Latent {index}**: {literal(dictionary.meaning(index))}")
    where_it_fires(dictionary, index, f"card-{index}")
    number, switch = f"value-{index}", f"on-{index}"
    st.session_state.update({number: round(latent.after, 2), switch: latent.after != 0})
    usual = latent.before or dictionary.usual_value(index)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.toggle("On", key=switch, on_change=_set, args=(view, at(0 if latent.after else usual)))
        st.number_input(
            f"Value of latent {index}",
            -LARGEST_VALUE,
            LARGEST_VALUE,
            step=1.0,
            key=number,
            label_visibility="collapsed",
            width=84,
            on_change=lambda: _set(view, at(st.session_state[number])),
        )
    for swap in (swap for swap in passage.swaps if swap.off == index):
        st.button(
            f"Swap for {swap.on}: move to {edge_name(swap.edge)}",
            key=f"swap-{edge_name(swap.edge).replace(',', '').replace(':', '-')}",
            on_click=_set,
            args=(view, *swap.values),
            width="stretch",
        )


def _trees(dictionary: Dictionary, passage: Passage) -> None:
    if passage.edge:
        feature = dictionary.of_edge[passage.edge]
        st.code(figures.tree_text(feature.tree), language=None)
        st.caption(
            f"The decision tree that recognises {edge_name(passage.edge)} from which latents fire: "
            f"{feature.balanced_accuracy:.1%} balanced accuracy on fresh mazes."
        )


def cards(view: View[MazeRequest], solution: Solution, dictionary: Dictionary) -> None:
    """The latents at the chosen passage. Those that tell it from other passages come first."""
    request, places = solution.request, _places(solution)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    label = "Click a passage on the board, or choose it here"
    position = row.selectbox(
        label, places, format_func=places.__getitem__, **view.bound("position", [*places])
    )
    if position is None:
        st.caption(
            "A latent is one of the sparse autoencoder's features. A few are active at the semicolon "
            "that ends each passage in the model's input. While this is open, a click on a passage "
            "shows them, and a click on a wall still opens it."
        )
        return
    row.button(
        "Restore these latents",
        on_click=edit,
        args=(view, lambda request: request.restoring(position)),
        disabled=all(value.position != position for value in request.latent_values),
    )
    passage = run("passage", "maze", (request, position), inspect_token(solution, position))
    for move in solution.moves:
        if move.position == position:
            st.caption(f"{literal(str(move))} The path is judged against the maze as drawn.")
    ranked = sorted(
        passage.latents, key=lambda c: (c.latent in dictionary.shared, -(c.before or c.after))
    )
    for start in range(0, len(ranked), _IN_A_ROW):
        for column, latent in zip(
            st.columns(_IN_A_ROW, gap="xsmall"), ranked[start:], strict=False
        ):
            with column, st.container(border=True, key=f"latent-card-{latent.latent}"):
                _card(view, dictionary, passage, latent)
    st.caption("Each card's bars show the passages at whose semicolons that latent fires.")
    _trees(dictionary, passage)


def turn_on(
    view: View[MazeRequest], solution: Solution, dictionary: Dictionary, index: int
) -> None:
    """Controls that set one latent at any passage's semicolon."""
    places = _places(solution)
    if not places:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        position = st.selectbox(
            "At the semicolon of",
            places,
            format_func=places.__getitem__,
            **view.bound("position", [*places], next(iter(places))),
        )
        usual, key = dictionary.usual_value(index), f"usual-{solution.request.model}-{index}"
        value = st.number_input(
            "Value", -LARGEST_VALUE, LARGEST_VALUE, usual, 1.0, key=key, width=130
        )
        st.button(
            f"Turn latent {index} on",
            on_click=lambda: _set(
                view, LatentValue(position, index, st.session_state.get(key, value))
            ),
        )
