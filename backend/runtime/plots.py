"""What every figure has in common."""

from collections.abc import Iterable
from html import escape

import plotly.graph_objects as go


def titled(figure: go.Figure, question: str, height: int, x: str = "", y: str = "") -> go.Figure:
    return figure.update_layout(
        title={"text": question, "font": {"size": 16}, "y": 1, "yanchor": "top", "pad": {"t": 8}},
        height=height,
        margin={"l": 8, "r": 8, "t": 36 if question else 4, "b": 8},
        xaxis={"title": x, "automargin": True},
        yaxis={"title": y, "automargin": True},
    )


def chip(text: str, colour: str, strength: float, title: str, attributes: str = "") -> str:
    """Text on a tinted ground, as HTML. A line break is shown as well as made."""
    tint = f"background:{colour}{round(200 * min(max(strength, 0), 1)):02x}"
    shown = escape(text).replace("\n", "↵")
    breaks = "<br>" * text.count("\n")
    return f'<span style="{tint}" title="{escape(title)}" {attributes}>{shown}</span>{breaks}'


def chips(parts: Iterable[str], kind: str = "") -> str:
    return f'<div class="chips {kind}">{"".join(parts)}</div>'
