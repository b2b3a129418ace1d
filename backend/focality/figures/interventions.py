"""Maps of what patching and ablation do, by layer and by token, head or MLP."""

import numpy as np
import plotly.graph_objects as go

from ...sharing.plots import titled
from ..answered import Answered
from ..causal.components import Component
from ..causal.results import SITES, Ablations, Patching
from .cells import height_for, signed_by_layer, token_label
from .heatmaps import outlined

_SITE_NAMES = {
    "resid": "the residual stream after",
    "attention": "the attention output of",
    "mlp": "the MLP output of",
}


def first_shown(patching: Patching) -> int:
    """The first column of `effect` that is drawn. Tokens before the first difference have none."""
    pairs = enumerate(zip(patching.clean.tokens, patching.corrupt.tokens, strict=True))
    differs = next(at for at, (a, b) in pairs if a.id != b.id)
    return 0 if patching.request.site == "head" else differs


def _patched_rows(patching: Patching) -> list[str]:
    if patching.request.site == "head":
        return [str(head) for head in range(patching.effect.shape[1])]
    rows = []
    for at, (a, b) in enumerate(zip(patching.clean.tokens, patching.corrupt.tokens, strict=True)):
        replaced = f" for {token_label(b.text)}" * (a.id != b.id)
        rows.append(f"{token_label(a.text)}{replaced} [{at}]")
    return rows[first_shown(patching) :]


def patching_map(patching: Patching) -> go.Figure:
    site, rows = patching.request.site, _patched_rows(patching)
    values, reach = patching.effect[:, first_shown(patching) :], float(site == "resid")
    figure = signed_by_layer(values, rows, patching.layers[0], reach, "Share restored")
    question = f"{SITES[site]}: which patches bring the first answer back?"
    return titled(
        figure, question, height_for(len(rows)), "Layer", "Head" if site == "head" else "Token"
    )


def strongest_patch(patching: Patching) -> tuple[int, int]:
    """The layer and the token or head whose patch does most."""
    row, column = np.unravel_index(np.abs(patching.effect).argmax(), patching.effect.shape)
    return patching.layers[int(row)], int(column)


def patch_reading(patching: Patching, layer: int, column: int) -> str:
    site, clean, corrupt = patching.request.site, patching.clean, patching.corrupt
    place = (
        str(Component(layer, column))
        if site == "head"
        else f"{_SITE_NAMES[site]} layer {layer}, at “{clean.tokens[column].text}”,"
    )
    effect = patching.effect[patching.layers.index(layer), column]
    return (
        f"“{corrupt.prompt}” is run with one activation from “{clean.prompt}”. Patching {place} moves "
        f"it {effect:.0%} of the way from “{corrupt.answer_token.text}” to “{clean.answer_token.text}”."
    )


def ablation_map(ablations: Ablations, ablated: tuple[str, ...] = ()) -> go.Figure:
    """Those that are `ablated` are outlined."""
    names = ablations.names
    figure = signed_by_layer(ablations.change, names, 1, unit="Change in log-probability")
    limit = (
        float(np.quantile(np.abs(ablations.change), 0.98)) or 1
    )  # The first MLPs dwarf the rest.
    figure.update_traces(zmin=-limit, zmax=limit, selector={"type": "heatmap"})
    for component in map(Component.named, ablated):
        outlined(figure, (component.layer, names.index(component.name.partition(".")[2])))
    question = "Which heads and MLPs does the answer need?"
    return titled(figure, question, height_for(len(names)), "Layer", "Head, or the MLP")


def ablation_reading(ablations: Ablations) -> str:
    layer, head = np.unravel_index(ablations.by_head.argmin(), ablations.by_head.shape)
    return (
        "Each is replaced, alone, by its mean over the masked prompts; blue hurts the target. Of the "
        f"heads, {Component(int(layer) + 1, int(head))} matters most: {ablations.by_head.min():+.2f}. "
        "Click a cell to ablate it, or to restore it."
    )


def ablated_reading(result: Answered) -> str:
    assert result.intact and result.readout
    before, after = (np.exp(each.log_probability) for each in (result.intact, result.readout))
    return (
        f"Without {', '.join(map(str, result.request.components))}, the model writes "
        f"“{result.reply.shown}”, where it wrote “{result.intact.reply.shown}”. The probability of "
        f"“{result.readout.target.token.text}” goes from {before:.1%} to {after:.1%}."
    )
