"""Streamlit glue that the pages share, and the panels that they are made of."""

import backend  # noqa: F401 - Its import hook keeps these modules' released paths working.
