"""Maze: toggle an edge's features inside a transformer, and see its path and attention change."""

import streamlit as st

from backend import examples
from backend.maze.request import MODELS
from pages.parts import maze_attention, maze_circuit, maze_editor, maze_features, maze_study
from pages.parts.frame import explained_errors, open_page
from pages.parts.view import View

open_page(
    "Maze",
    "Click a wall or a passage. The edit happens inside the model; its input stays the same.",
)
view = View(examples.MAZE)
board, inside = st.columns([5, 6], gap="medium")
solution = None
with board, explained_errors():
    maze_editor.toolbar(view)
    request = view.request(MODELS)
    solution = maze_editor.board(view, request)

# Only the open tab runs, and only after the maze is drawn.
with inside:
    names = ["Attention", "Edits", "Circuit", "Features", "Study"]
    attention, edits, circuit, features, study = st.tabs(names, key="maze-tab", on_change="rerun")
if study.open:
    with study, explained_errors():
        maze_study.show()
elif edits.open:
    with edits:
        maze_editor.edit_details(view, solution)
elif solution and circuit.open:
    with circuit, explained_errors():
        maze_circuit.show(solution.request)
elif solution and features.open:
    with features, explained_errors():
        maze_features.show(solution)
elif solution:
    with attention, explained_errors():
        maze_attention.show(solution)
