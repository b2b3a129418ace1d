"""Cutaway's entry point: navigation, and nothing else."""

import streamlit as st

from pages.parts.frame import PAGES

pages = [st.Page(f"pages/{name}.py", title=title) for name, (title, _) in PAGES.items()]
st.navigation(pages, position="hidden").run()  # Each page draws the links itself.
