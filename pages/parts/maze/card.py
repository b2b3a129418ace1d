"""The maze's card on the home page. Its picture is stored as drawn, and needs no NumPy."""

import streamlit as st

from backend.runtime.paths import HOME_PICTURE

INVITATION = "Open a wall inside the model's mind, not in its input, and see its path move."
ACTION = "Edit a maze"
DRAWS_AT_ONCE = True


def draw(height: int) -> None:
    st.markdown(HOME_PICTURE.read_text(encoding="utf-8"), unsafe_allow_html=True)
