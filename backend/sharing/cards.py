"""A figure that stands alone: with its title, its legend and colour scale, and what it is of.

Every export is made of these cards, so an image, an offline page and a slide all say the same.
"""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from .templates import web_file

if TYPE_CHECKING:
    from .exports import Exhibit

_PLOTLY_HEIGHT = 450
"""Plotly's own default."""


@dataclass(frozen=True)
class Card:
    key: str
    title: str
    html: str
    """A `<figure>`, whose plots `assets/web/cards.js` draws."""


def standing_alone(figure: go.Figure) -> go.Figure:
    """A copy. A heatmap that borrowed its neighbour's colour scale gets its own."""
    return go.Figure(figure).update_traces(showscale=True, selector={"type": "heatmap"})


def card(exhibit: "Exhibit") -> Card:
    """An exhibit as a card. A Plotly figure holds its own title."""
    if isinstance(exhibit.picture, str):
        heading, drawn = f"<h2>{escape(exhibit.title)}</h2>", exhibit.picture
    else:
        figure = standing_alone(exhibit.picture).update_layout(template="plotly_white")
        size = f"height: {figure.layout.height or _PLOTLY_HEIGHT}px"
        heading = ""
        drawn = f'<div class="plot" style="{size}" data-figure="{escape(figure.to_json())}"></div>'
    html = (
        f'<figure class="card" data-key="{escape(exhibit.key)}">{heading}<div class="drawn">{drawn}'
        f'</div><figcaption><p class="reading">{escape(exhibit.reading)}</p>'
        f'<p class="source">{escape(exhibit.source)}</p></figcaption></figure>'
    )
    return Card(exhibit.key, exhibit.title, html)


def style_sheet() -> str:
    """The styles that cards need, wherever they are shown."""
    return web_file("figures.css") + web_file("cards.css")


def scripts() -> str:
    """Plotly and the script that draws cards with it, for a file that must work offline."""
    from plotly.offline import get_plotlyjs

    return f"{get_plotlyjs()}\n{web_file('cards.js')}"
