"""A heatmap whose cells can be clicked, and an axis of tokens for it."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...sharing.palette import FOCUS, MEASURE
from ...text.prompts import LINE_BREAK, shortened

DIVERGING = ["#0B5C9E", MEASURE, "#E4E4E4", FOCUS, "#9C4A00"]


def token_label(text: str) -> str:
    """A token or a word as Plotly should show it: short, with its spaces visible and no markup."""
    return escape(shortened(text, 15), quote=False).replace(" ", "␣").replace("\n", LINE_BREAK)


def word_axis(texts: Sequence[str]) -> dict[str, object]:
    """An axis of words, which may repeat."""
    return {
        "tickvals": list(range(len(texts))),
        "ticktext": list(map(token_label, texts)),
        "showgrid": False,
        "zeroline": False,
    }


def clickable_cells(
    shown: np.ndarray, rows: Sequence[str], columns: Sequence[str], **style: Any
) -> go.Figure:
    """`shown` is [column, row]. A heatmap hears no click, so unseen markers lie over it."""
    style = {"z": shown.T, "colorscale": DIVERGING, "xgap": 1, "ygap": 1} | style
    heatmap = go.Heatmap(y=list(rows), customdata=shown.T, hoverinfo="skip", **style)
    cells = np.argwhere(~np.isnan(shown))
    markers = go.Scatter(
        x=cells[:, 0].tolist(),
        y=[rows[row] for row in cells[:, 1]],
        text=[f"{columns[column]}, {rows[row]}: {shown[column, row]:.3g}" for column, row in cells],
        hoverinfo="text",
        mode="markers",
        marker={"opacity": 0},
        selected={"marker": {"opacity": 0}},
        showlegend=False,
    )
    fixed = {"showgrid": False, "zeroline": False, "fixedrange": True}
    return go.Figure([heatmap, markers]).update_layout(
        hoverdistance=40,
        xaxis={"range": [-0.5, len(shown) - 0.5], "tickangle": 0, **fixed},
        yaxis={"type": "category", "range": [-0.5, len(rows) - 0.5], **fixed},
    )


def signed_by_layer(
    values: np.ndarray, rows: Sequence[str], first_layer: int = 0, reach: float = 0, unit: str = ""
) -> go.Figure:
    """`values` are [layer, row], on a scale about zero that by default just holds them. Rows run down."""
    shown = np.vstack([np.full((first_layer, len(rows)), np.nan), values])
    reach = reach or float(np.nan_to_num(np.abs(values)).max()) or 1
    colorbar = {"thickness": 12, "title": {"text": unit, "side": "right"}}
    layers = [f"Layer {layer}" for layer in range(len(shown))]
    figure = clickable_cells(shown, rows, layers, zmin=-reach, zmax=reach, colorbar=colorbar)
    return figure.update_yaxes(range=[len(rows) - 0.5, -0.5], dtick=1)


def height_for(rows: int) -> int:
    return max(300, 100 + 17 * rows)
