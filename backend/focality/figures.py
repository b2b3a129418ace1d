"""Heatmaps of focality, and the prompt with its roles."""

from html import escape

import numpy as np
import plotly.graph_objects as go

from ..runtime.palette import BASELINE, EDIT, FOCUS, MEASURE, TRUTH
from ..runtime.plots import chip, chips, titled
from .interactions import noise_focality
from .request import Analysis

TYPE_NAMES = ("Operand", "Operator", "Operand-operator", "Background")
_ROLE_COLOURS = {"operand": TRUTH, "operator": EDIT, "entity": MEASURE, "background": BASELINE}
_OCTAVES = 2


def _heatmap(values: np.ndarray, members: np.ndarray, rows: list[str], scale: bool) -> go.Figure:
    """Layers run along x. A last column shows what noise would give. Colour is logarithmic."""
    gap = np.full(len(rows), np.nan)
    shown = np.vstack([values, gap, noise_focality(members)]).T
    layers = len(values)
    names = [*(f"Layer {layer}" for layer in range(layers)), "", "Pure noise"]
    ticks = list(range(0, layers - 2, 5 if layers > 16 else 2))
    heatmap = go.Heatmap(
        z=np.log2(np.maximum(shown, 1e-6)),
        y=rows,
        text=[
            [f"{name}: {v:.2f}× the mean" for name, v in zip(names, row, strict=True)]
            for row in shown
        ],
        hovertemplate="%{y}<br>%{text}<extra></extra>",
        hoverongaps=False,
        zmin=-_OCTAVES,
        zmax=_OCTAVES,
        colorscale=[
            [0, "#0B5C9E"],
            [0.25, MEASURE],
            [0.5, "#E4E4E4"],
            [0.75, FOCUS],
            [1, "#9C4A00"],
        ],
        showscale=scale,
        colorbar={
            "tickvals": [-2, -1, 0, 1, 2],
            "ticktext": ["≤¼×", "½×", "1×", "2×", "≥4×"],
            "thickness": 12,
        },
        xgap=1,
        ygap=1,
    )
    return go.Figure(heatmap).update_layout(
        xaxis={
            "tickvals": [*ticks, layers + 1],
            "ticktext": [*map(str, ticks), "noise"],
            "tickangle": 0,
        },
        yaxis={"type": "category", "showgrid": False},
    )


def by_type(analysis: Analysis) -> go.Figure:
    figure = _heatmap(analysis.by_type, analysis.type_members, list(TYPE_NAMES), scale=False)
    figure.update_yaxes(autorange="reversed")
    return titled(figure, "Which kinds of word work together?", 310, "Layer", "Interaction type")


def by_order(analysis: Analysis) -> go.Figure:
    orders = [str(order + 1) for order in range(len(analysis.prompt.variables))]
    figure = _heatmap(analysis.by_order, analysis.order_members, orders, scale=True)
    return titled(figure, "How many words work together?", 310, "Layer", "Order (words)")


def _strongest(values: np.ndarray, members: np.ndarray) -> tuple[int, str] | None:
    last = values[-1]
    if np.isnan(last).all():
        return None
    group = int(np.nanargmax(last))
    return (
        group,
        f"{last[group]:.2f}× the mean, where pure noise would give {noise_focality(members)[group]:.2f}×",
    )


def type_reading(analysis: Analysis) -> str:
    text = "Orange is stronger than the layer's mean interaction, and blue weaker."
    if found := _strongest(analysis.by_type, analysis.type_members):
        text += f" In the last layer, {TYPE_NAMES[found[0]].lower()} interactions lead: {found[1]}."
    empty = [
        name.lower()
        for name, row in zip(TYPE_NAMES, analysis.type_members, strict=True)
        if not row.any()
    ]
    return text + (f" This prompt has no {' or '.join(empty)} interactions." if empty else "")


def order_reading(analysis: Analysis) -> str:
    text = "Layer 0, the embedding, is blank: no word has reached the last token yet."
    if found := _strongest(analysis.by_order, analysis.order_members):
        text += f" In the last layer, order {found[0] + 1} leads: {found[1]}."
    return text


def prompt_html(analysis: Analysis) -> str:
    """The prompt with each variable's role under it, then the model's answer."""
    prompt, parts, end = analysis.prompt, [], 0
    for word in prompt.variables:
        parts.append(escape(prompt.text[end : word.start]))
        parts.append(
            chip(word.text, _ROLE_COLOURS[word.role], 0.4, word.role, f'data-note="{word.role}"')
        )
        end = word.end
    parts.append(escape(prompt.text[end : len(prompt.text) - len(prompt.cue)]))
    if prompt.cue:
        cue = prompt.cue.replace(" ", "␣")
        parts.append(
            chip(
                cue,
                BASELINE,
                0,
                "Added, so that the last word can be masked",
                'data-note="added cue"',
            )
        )
    answer = analysis.measurement.answer or "(nothing)"
    parts.append(
        " " + chip(answer, FOCUS, 0.5, "The greedy continuation", 'data-note="model\'s answer"')
    )
    return chips(parts, "roles")
