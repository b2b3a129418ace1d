"""What a person can do here, in three pictures drawn from stored runs."""

import streamlit as st

from backend import examples
from backend.focality import Analysis
from backend.focality.figures.heatmaps import by_type
from backend.maze import Solution
from backend.maze.drawing import solution_svg
from backend.occam import Generation
from backend.occam.figures import network
from pages.parts.frame import chart, explained_errors, open_page
from pages.parts.picture import picture

with open_page("home", "See how transformers reason, by poking at real, running models."):
    st.space("stretch")
    st.page_link(
        "pages/focality.py",
        label="**Take the tour**",
        icon=":material/tour:",
        query_params={"tour": "1"},
    )
focality, occam, maze = st.columns(3, border=True)

with focality:
    st.subheader("Focality", anchor=False)
    with explained_errors():
        chart(by_type(examples.stored(Analysis)).update_layout(height=330), "focality")
    st.write("Type a sum. See, layer by layer, which of its words the model combines.")
    st.page_link("pages/focality.py", label="**Type a prompt**", icon=":material/arrow_forward:")

with occam:
    st.subheader("OccamLLM", anchor=False)
    with explained_errors():
        generation = examples.stored(Generation)
        step = generation.steps[generation.first_call]
        chart(
            network(step, step.calls(generation.request.layers)).update_layout(height=330), "occam"
        )
    st.write("Watch a learned switch hand the arithmetic to a network that computes it exactly.")
    st.page_link("pages/occam.py", label="**Watch a reply**", icon=":material/arrow_forward:")

with maze:
    st.subheader("Maze", anchor=False)
    with explained_errors():
        picture(solution_svg(examples.stored(Solution, "edited"), clickable=False), "maze")
    st.write("Open a wall inside the model's mind, not in its input, and see its path move.")
    st.page_link("pages/maze.py", label="**Edit a maze**", icon=":material/arrow_forward:")

st.caption(
    "These pictures are stored runs of the models. The methods are from Wen et al. (2025), "
    "Dugan et al. (2024) and Spies et al. (2024)."
)
