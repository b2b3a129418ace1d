"""Focality as heatmaps: by type, by order, by head, and one analysis against another."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...sharing.palette import FOCUS, MEASURE
from ...sharing.plots import titled
from ..interactions import TYPES, noise_focality
from ..measurement import HeadValue
from ..request import Analysis

TYPE_NAMES = ("Operand", "Operator", "Operand-operator", "Background")
HEIGHT = 300
_OCTAVES = 2
_COLOURS = ["#0B5C9E", MEASURE, "#E4E4E4", FOCUS, "#9C4A00"]

Cell = tuple[int, int]
"""A column and a row."""


def group_names(analysis: Analysis) -> list[str]:
    """The types and then the orders, as `Analysis.members` lists them."""
    return [*TYPE_NAMES, *(f"Order {order + 1}" for order in range(len(analysis.prompt.variables)))]


def _grid(
    shown: np.ndarray, rows: Sequence[str], columns: Sequence[str], **style: Any
) -> go.Figure:
    """`shown` is [column, row]. A heatmap hears no click, so unseen markers lie over it."""
    style = {"z": shown.T, "colorscale": _COLOURS, "xgap": 1, "ygap": 1} | style
    heatmap = go.Heatmap(y=list(rows), customdata=shown.T, hoverinfo="skip", **style)
    cells = np.argwhere(~np.isnan(shown))
    markers = go.Scatter(
        x=cells[:, 0].tolist(),
        y=[rows[row] for row in cells[:, 1]],
        text=[f"{columns[column]}, {rows[row]}: {shown[column, row]:.2f}" for column, row in cells],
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


def _ratios(
    shown: np.ndarray, rows: Sequence[str], columns: Sequence[str], scale: bool
) -> go.Figure:
    """Colour is logarithmic in size, and centred on 1. Every such figure shares the scale."""
    ticks = {"tickvals": [-2, -1, 0, 1, 2], "ticktext": ["≤¼×", "½×", "1×", "2×", "≥4×"]}
    z = np.log2(np.maximum(np.abs(shown.T), 1e-6))
    colorbar = ticks | {"thickness": 12}
    return _grid(
        shown, rows, columns, z=z, zmin=-_OCTAVES, zmax=_OCTAVES, showscale=scale, colorbar=colorbar
    )


def _by_layer(values: np.ndarray, noise: np.ndarray, rows: Sequence[str], scale: bool) -> go.Figure:
    """A last column shows what noise would give."""
    layers = len(values)
    shown = np.vstack([values, np.full(len(rows), np.nan), noise])
    columns = [*(f"Layer {layer}" for layer in range(layers)), "", "Pure noise"]
    ticks = list(range(0, layers - 3, 5 if layers > 16 else 2))
    return _ratios(shown, rows, columns, scale).update_xaxes(
        tickvals=[*ticks, layers + 1],
        ticktext=[*map(str, ticks), "noise"],
        ticklabeloverflow="allow",
    )


def _noise(analysis: Analysis, members: np.ndarray) -> np.ndarray:
    return noise_focality(members) * (-1 if analysis.request.sign == "negative" else 1)


def _top_down(figure: go.Figure, rows: int = len(TYPES)) -> go.Figure:
    return figure.update_yaxes(range=[rows - 0.5, -0.5])


def outlined(figure: go.Figure, cell: Cell) -> go.Figure:
    column, row = cell
    return figure.add_shape(
        type="rect",
        x0=column - 0.5,
        x1=column + 0.5,
        y0=row - 0.5,
        y1=row + 0.5,
        line={"color": "#111", "width": 2},
    )


def by_type(
    analysis: Analysis, scale: bool = False, question: str = "Which kinds of word work together?"
) -> go.Figure:
    figure = _by_layer(analysis.by_type, _noise(analysis, analysis.type_members), TYPE_NAMES, scale)
    return titled(_top_down(figure), question, HEIGHT, "Layer", "Interaction type")


def by_order(analysis: Analysis, question: str = "How many words work together?") -> go.Figure:
    orders = [str(order + 1) for order in range(len(analysis.prompt.variables))]
    figure = _by_layer(analysis.by_order, _noise(analysis, analysis.order_members), orders, True)
    return titled(figure, question, HEIGHT, "Layer", "Order (words)")


def order_matched(analysis: Analysis) -> go.Figure:
    noise = np.sign(_noise(analysis, analysis.type_members))
    figure = _by_layer(analysis.order_matched, noise, TYPE_NAMES, scale=True)
    return titled(
        _top_down(figure),
        "What is left once order is matched?",
        HEIGHT,
        "Layer",
        "Interaction type",
    )


def by_head(analysis: Analysis, group: int, kind: HeadValue) -> go.Figure:
    focus = analysis.by_head(analysis.members[group][None], kind)[:, :, 0]
    shown = np.vstack([np.full(focus.shape[1], np.nan), focus])  # No head writes the embedding.
    heads = [str(h) for h in range(focus.shape[1])]
    layers = [f"Layer {n}" for n in range(len(shown))]
    question = f"Which heads favour {group_names(analysis)[group].lower()} interactions?"
    return titled(_ratios(shown, heads, layers, scale=True), question, 330, "Layer", "Head")


def aligned_difference(values: np.ndarray, other: np.ndarray) -> np.ndarray:
    """|values| − |other|, [layer, group], over the groups they share. Layers pair up by relative depth."""
    nearest = np.ceil(np.linspace(0, len(other) - 1, len(values)) - 0.5).astype(int)
    nearest[1:] = np.maximum(nearest[1:], 1)
    shared = min(values.shape[1], other.shape[1])
    return np.abs(values[:, :shared]) - np.abs(other[nearest, :shared])


def difference(analysis: Analysis, pinned: Analysis, orders: bool) -> go.Figure:
    gap = aligned_difference(*(a.by_order if orders else a.by_type for a in (analysis, pinned)))
    rows = [str(order + 1) for order in range(gap.shape[1])] if orders else TYPE_NAMES
    reach = float(np.nan_to_num(np.abs(gap)).max()) or 1
    layers = [f"Layer {layer}" for layer in range(len(gap))]
    figure = _grid(gap, rows, layers, zmin=-reach, zmax=reach, colorbar={"thickness": 12})
    return titled(
        figure if orders else _top_down(figure),
        f"Current minus pinned: how do the {'orders' if orders else 'types'} differ?",
        HEIGHT,
        "Layer",
    )


def _leader(values: np.ndarray) -> int | None:
    return None if np.isnan(values[-1]).all() else int(np.nanargmax(np.abs(values[-1])))


def _lead(analysis: Analysis, values: np.ndarray, members: np.ndarray, group: int) -> str:
    noise = _noise(analysis, members)[group]
    return f"{values[-1, group]:.2f}× the mean, where pure noise would give {noise:.2f}×"


def empty_types(analysis: Analysis) -> str:
    pairs = zip(TYPE_NAMES, analysis.type_members, strict=True)
    empty = [name.lower() for name, members in pairs if not members.any()]
    return f" This prompt has no {' or '.join(empty)} interactions." if empty else ""


def dangling_space(analysis: Analysis) -> bool:
    """Whether the prompt ends on a lone space, in a tokenizer that starts its numbers with one."""
    texts = [token.text for token in analysis.tokens]
    return texts[-1] == " " and any(re.match(r" \d", text) for text in texts)


def type_reading(analysis: Analysis) -> str:
    text = "Orange is stronger than the layer's mean interaction, and blue weaker."
    values = analysis.by_type
    if (group := _leader(values)) is not None:
        lead = _lead(analysis, values, analysis.type_members, group)
        text += f" In the last layer, {TYPE_NAMES[group].lower()} interactions lead: {lead}."
    return text + empty_types(analysis)


def order_reading(analysis: Analysis) -> str:
    text = "Click a cell to see the words behind it. Layer 0, the embedding, is blank."
    values = analysis.by_order
    if (group := _leader(values)) is not None:
        lead = _lead(analysis, values, analysis.order_members, group)
        text += f" In the last layer, order {group + 1} leads: {lead}."
    return text


def matched_reading(analysis: Analysis) -> str:
    text = "Pure noise gives 1× everywhere here, so any colour is more than the size of the set."
    values = analysis.order_matched
    if (group := _leader(values)) is not None:
        text += f" In the last layer, {TYPE_NAMES[group].lower()} interactions lead, at {values[-1, group]:.2f}×."
    return text


def difference_reading(analysis: Analysis, pinned: Analysis) -> str:
    gap = aligned_difference(analysis.by_type, pinned.by_type)
    text = "Orange is stronger in the current run."
    if len(analysis.values) != len(pinned.values):
        text += " Layers are paired by relative depth."
    if (group := _leader(gap)) is not None:
        text += f" The last layer differs most in {TYPE_NAMES[group].lower()} focality: {gap[-1, group]:+.2f}."
    return text
