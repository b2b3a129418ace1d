"""The home page's three cards. Imports come late, so that each picture shows as soon as it can."""

from typing import Any

import streamlit as st

from backend.runtime.paths import HOME_PICTURE

from .frame import PAGES, explained_errors

_HEIGHT = 330
_INVITATIONS = {
    "focality": (
        "Type a sum. See, layer by layer, which of its words the model combines.",
        "Type a prompt",
    ),
    "occam": (
        "Watch a learned switch hand the arithmetic to a network that computes it exactly.",
        "Watch a reply",
    ),
    "maze": (
        "Open a wall inside the model's mind, not in its input, and see its path move.",
        "Edit a maze",
    ),
}


def cards() -> dict[str, Any]:
    """Draws their words, and gives the space that each keeps for its picture."""
    spaces = {}
    for name, column in zip(_INVITATIONS, st.columns(len(_INVITATIONS), border=True), strict=True):
        sentence, action = _INVITATIONS[name]
        column.subheader(PAGES[name][0], anchor=False)
        spaces[name] = column.container(height=_HEIGHT, border=False, key=f"card-{name}")
        column.write(sentence)
        column.page_link(f"pages/{name}.py", label=f"**{action}**", icon=":material/arrow_forward:")
    return spaces


def fill(spaces: dict[str, Any]) -> None:
    """The maze comes first: Plotly's script holds up a browser for over a second."""
    spaces["maze"].markdown(HOME_PICTURE.read_text(encoding="utf-8"), unsafe_allow_html=True)
    from backend import examples
    from backend.focality import Analysis
    from backend.focality.figures.heatmaps import by_type
    from backend.occam import Generation
    from backend.occam.figures import network

    from .charts import plot

    with spaces["focality"], explained_errors():
        plot(by_type(examples.stored(Analysis)).update_layout(height=_HEIGHT), "focality")
    with spaces["occam"], explained_errors():
        generation = examples.stored(Generation)
        step = generation.steps[generation.first_call]
        figure = network(step, step.calls(generation.request.layers))
        plot(figure.update_layout(height=_HEIGHT), "occam")
