"""Maze: toggle an edge's features inside a transformer, and see its path and attention change."""

import streamlit as st

from backend import examples
from backend.maze.request import MODELS
from pages.parts import maze_attention, maze_circuit, maze_editor, maze_features, maze_study
from pages.parts.explorer import explorer
from pages.parts.frame import explained_errors
from pages.parts.selections import MazeSelection

PURPOSE = "Click a wall or a passage. The edit happens inside the model; its input stays the same."
INSIDE = {"Attention": maze_attention, "Circuit": maze_circuit, "Features": maze_features}

with explorer("maze", PURPOSE, examples.MAZE, MazeSelection()) as view:
    board, inside = st.columns([5, 6], gap="medium")
    solution = None
    with board, explained_errors():
        maze_editor.toolbar(view)
        solution = maze_editor.board(view, view.request(MODELS))
    with inside, view.open_tab(), explained_errors():
        if view["tab"] == "Study":
            maze_study.show()
        elif view["tab"] == "Edits":
            maze_editor.edit_details(view, solution)
        elif solution:
            INSIDE[view["tab"]].show(view, solution)
