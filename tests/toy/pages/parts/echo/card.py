import streamlit as st

INVITATION = "Count the letters."
ACTION = "Type words"


def draw(height):
    from backend.echo import Echo

    from backend.examples import stored

    st.text(stored(Echo).lengths)
