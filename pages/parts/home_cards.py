"""The home page's cards, one for each explorer, from `pages/parts/NAME/card.py`."""

from importlib import import_module
from types import ModuleType
from typing import Any

import streamlit as st

from backend.explorers import EXPLORERS

from .frame import explained_errors

_HEIGHT = 330


def _card(name: str) -> ModuleType:
    return import_module(f".{name}.card", __package__)


def cards() -> dict[str, Any]:
    """Draw each card's words, and return the space that it keeps for its picture."""
    spaces = {}
    for name, column in zip(EXPLORERS, st.columns(len(EXPLORERS), border=True), strict=True):
        card = _card(name)
        column.subheader(EXPLORERS[name].title, anchor=False)
        spaces[name] = column.container(height=_HEIGHT, border=False, key=f"card-{name}")
        column.write(card.INVITATION)
        column.page_link(
            f"pages/{name}.py", label=f"**{card.ACTION}**", icon=":material/arrow_forward:"
        )
    return spaces


def fill(spaces: dict[str, Any]) -> None:
    """Draw the pictures, the quick ones first: Plotly holds up a browser for over a second."""
    for name in sorted(spaces, key=lambda name: not getattr(_card(name), "DRAWS_AT_ONCE", False)):
        with spaces[name], explained_errors():
            _card(name).draw(_HEIGHT)
