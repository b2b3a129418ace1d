"""A browser for the SAE's latents and each edge's decision tree, and the SAE's health."""

from collections import Counter

import streamlit as st

from backend.maze import MazeRequest, Solution, drawing, figures, fire
from backend.maze.dictionary import KINDS, Dictionary, load_dictionary
from backend.maze.exchange import edge_name, read_edge
from backend.maze.grid import GRID
from backend.maze.tokens import CELL_OF

from ..charts import chart
from ..frame import literal, question
from ..picture import picture
from ..running import run
from ..view import View


def _latent(solution: Solution, dictionary: Dictionary, index: int) -> None:
    latent, request = dictionary.latents[index], solution.request
    grid, text = st.columns([2, 3])
    with grid:
        on_cells = {CELL_OF[token]: level for token, level in latent.cells.items()}
        on_edges = {read_edge(name): level for name, level in latent.edges.items()}
        top = max([1e-6, *on_cells.values(), *on_edges.values()])
        picture(
            drawing.grid_svg(GRID, on_cells, on_edges, top),
            "latent",
            f"Where latent {index} fires",
            drawing.value_rows(on_cells, on_edges),
        )
        tokens = ", ".join(f"{share:.0%} on {token}" for token, share in latent.tokens.items())
        st.caption(
            f"Latent {index} {KINDS[latent.kind]}, at {latent.density:.2%} of tokens. Bars are its mean at "
            f"an edge's semicolon, squares on a cell's token. Of its activation: {literal(tokens)}"
        )
    with text:
        firing = run("firing", "maze", (request.model, request.maze), fire(request))
        st.html(figures.firing_text(firing, index))
        st.caption("Where it fires in the unedited maze, and in the model's path.")


def _by_edge(view: View[MazeRequest], solution: Solution, dictionary: Dictionary) -> None:
    edges = list(map(edge_name, dictionary.of_edge))
    passage = min(solution.request.original.passages, default=read_edge(edges[0]))
    first = edge_name(solution.edits[-1].edge if solution.edits else passage)
    choice, tree = st.columns([2, 3])
    edge = choice.selectbox("Edge", edges, **view.bound("edge", edges, first))
    feature = dictionary.of_edge[read_edge(edge)]
    strongest = sorted(feature.levels, key=lambda latent: -feature.levels[latent])
    index = choice.segmented_control(
        "Its latents",
        strongest,
        required=bool(strongest),
        **view.bound("latent", strongest, next(iter(strongest), None)),
    )
    tree.code(figures.tree_text(feature.tree), language=None)
    tree.caption(
        f"This edge's decision tree: {feature.balanced_accuracy:.1%} balanced accuracy on fresh mazes."
    )
    if index is not None:
        _latent(solution, dictionary, index)


def _by_kind(view: View[MazeRequest], solution: Solution, dictionary: Dictionary) -> None:
    counts = Counter(latent.kind for latent in dictionary.latents)
    kinds = [kind for kind in KINDS if counts[kind] and kind != "dead"]
    left, right = st.columns(2)
    kind = left.selectbox(
        "Kind",
        kinds,
        format_func=lambda kind: f"{kind} ({counts[kind]})",
        **view.bound("kind", kinds, kinds[0]),
    )
    latents = [index for index, latent in enumerate(dictionary.latents) if latent.kind == kind]
    index = right.selectbox("Latent", latents, **view.bound("latent", latents, latents[0]))
    _latent(solution, dictionary, index)


def _health(dictionary: Dictionary) -> None:
    health, total = dictionary.health, len(dictionary.latents)
    question("How faithful is the SAE?")
    with st.container(horizontal=True):
        st.metric("Variance explained", f"{health.explained_variance:.1%}")
        st.metric("L0", f"{health.l0:.1f}")
        st.metric("Dead latents", f"{total - len(dictionary.alive)}/{total}")
        st.metric("Paths when spliced", f"{health.spliced_accuracy:.1%}")
    st.caption(
        f"Stored from training, on {health.tokens:,} fresh tokens. With the reconstruction in place of the "
        f"residual stream, {health.spliced_accuracy:.1%} of {health.mazes:,} 6×6 mazes are solved, against "
        f"{health.accuracy:.1%} without. The trees identify {dictionary.identified} of "
        f"{len(dictionary.edges)} edges at 99% balanced accuracy."
    )
    chart(
        figures.density(dictionary), "density", "Further left is rarer. Dead latents are left out."
    )


def show(view: View[MazeRequest], solution: Solution) -> None:
    dictionary = load_dictionary(solution.request.model)
    question("What does each latent stand for?")
    browse = st.radio(
        "Browse",
        view.choices("browse"),
        horizontal=True,
        label_visibility="collapsed",
        **view.bound("browse"),
    )
    (_by_edge if browse == "By edge" else _by_kind)(view, solution, dictionary)
    _health(dictionary)
