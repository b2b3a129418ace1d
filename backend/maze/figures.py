"""Figures of the maze models' insides."""

import math
from html import escape

import numpy as np
import plotly.graph_objects as go

from ..sharing.palette import MEASURE
from ..sharing.plots import chip, chips, titled
from ..sharing.templates import filled
from .dictionary import Dictionary, Split
from .results import Attention, Circuit, Firing

_HEAD_PATTERNS = ("", "/", ".", "x")


def _by_head(labels: list[str], values: np.ndarray, question: str, x: str) -> go.Figure:
    bars = [
        go.Bar(
            x=labels,
            y=row,
            name=f"Head {head}",
            marker={"color": MEASURE, "pattern": {"shape": _HEAD_PATTERNS[head % 4]}},
        )
        for head, row in enumerate(values)
    ]
    figure = titled(go.Figure(bars), question, 280, x, "Mean attention")
    return figure.update_layout(xaxis_type="category", yaxis_range=[0, 1])


def look_back(circuit: Circuit) -> go.Figure:
    kinds = (";", "cell", "arrow", "cell")
    labels = [f"{back}<br>{kinds[back % 4]}" for back in range(circuit.look_back.shape[1])]
    return _by_head(
        labels, circuit.look_back, "Where does each head look from a semicolon?", "Tokens back"
    )


def parity(circuit: Circuit) -> go.Figure:
    question = "Do the heads split cells by parity?"
    return _by_head(["even", "odd"], circuit.parity, question, "Row + column of the edge's cell")


def density(dictionary: Dictionary) -> go.Figure:
    logs = [math.log10(latent.density) for latent in dictionary.latents if latent.density]
    figure = go.Figure(go.Histogram(x=logs, marker_color=MEASURE, xbins={"size": 0.25}))
    return titled(
        figure, "How often does each live latent fire?", 260, "log₁₀ share of tokens", "Latents"
    )


def firing_text(firing: Firing, latent: int) -> str:
    levels = firing.latents[:, latent]
    top = max(float(levels.max()), 1e-6)
    pairs = zip(firing.tokens, levels.tolist(), strict=True)
    return chips(
        (chip(f"{t} ", MEASURE, level / top, f"{level:.1f}") for t, level in pairs), "small"
    )


def tree_text(tree: Split | bool, indent: str = "") -> str:
    if isinstance(tree, bool):
        return f"{indent}{'this edge' if tree else 'another edge'}\n"
    return (
        f"{indent}if latent {tree.latent} fires:\n{tree_text(tree.firing, indent + '    ')}"
        f"{indent}else:\n{tree_text(tree.silent, indent + '    ')}"
    )


def pattern_html(attention: Attention, layer: int, head: int) -> str:
    """CircuitsVis, with its script inline so that the browser asks no other host for it.

    The sandbox gives it a browser process of its own, where it cannot hold up clicks on the maze.
    """
    from circuitsvis.attention import attention_pattern

    labels, patterns = attention.by_edge(layer)
    # CircuitsVis writes tokens into a script as they are, so none may hold an angle bracket.
    labels = [label.replace("<", "‹").replace(">", "›") for label in labels]
    view = attention_pattern(labels, patterns[head].astype(float).round(3)).local_src
    page = filled("patterns.html", view=view)
    return filled("sandbox.html", title="Attention patterns", page=escape(page))
