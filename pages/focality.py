"""Focality: which word interactions a model encodes, layer by layer."""

import streamlit as st

from backend import examples
from backend.focality import figures
from pages.parts import focality_panels as panels
from pages.parts.frame import chart, explained_errors, open_page
from pages.parts.view import View

open_page("Focality", "Which words does the model combine, and in which layer?")
view = View(examples.FOCALITY)
with explained_errors():
    request = panels.prompt_form(view)
    analysis = panels.analysed(view, request)
    st.html(figures.prompt_html(analysis))
    left, right = st.columns(2)
    with left:
        chart(figures.by_type(analysis), "by-type", figures.type_reading(analysis))
    with right:
        chart(figures.by_order(analysis), "by-order", figures.order_reading(analysis))
    panels.details(analysis)
