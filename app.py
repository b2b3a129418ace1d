"""Cutaway's entry point: navigation, and nothing else."""

import streamlit as st

st.navigation(
    [
        st.Page("pages/home.py", title="Cutaway", icon=":material/home:", default=True),
        st.Page("pages/focality.py", title="Focality", icon=":material/grid_on:"),
        st.Page("pages/occam.py", title="OccamLLM", icon=":material/function:"),
        st.Page("pages/maze.py", title="Maze", icon=":material/route:"),
    ],
    position="top",
).run()
