"""Focality's part of `cutaway.plot`. Layer 0 is the embedding, and layer -1 the last."""

from collections.abc import Iterable
from typing import Literal

import plotly.graph_objects as go

from ..runtime.errors import InputError, check_choice
from ..runtime.indices import index_in
from ..sharing.images import on_white
from .figures import details, heatmaps
from .interactions import TYPES
from .measurement import HeadValue
from .request import Analysis

__all__ = [
    "by_head",
    "by_order",
    "by_role",
    "by_type",
    "by_word",
    "difference",
    "interaction",
    "order_matched",
]


def by_type(analysis: Analysis) -> go.Figure:
    """A heatmap of focality by layer and by the kinds of word that interact."""
    return on_white(heatmaps.by_type(analysis, scale=True))


def by_order(analysis: Analysis) -> go.Figure:
    """A heatmap of focality by layer and by how many words interact."""
    return on_white(heatmaps.by_order(analysis))


def order_matched(analysis: Analysis) -> go.Figure:
    """`by_type` with the effect of group size divided out, so that noise gives 1 everywhere."""
    return on_white(heatmaps.order_matched(analysis))


def by_head(analysis: Analysis, type: str = "operator", value: HeadValue = "pattern") -> go.Figure:
    """A heatmap of one type's focality in each head's attention pattern, or in its output."""
    if not analysis.measurement.head_gaps.size:
        raise InputError("This model was run by plain forward passes, which do not measure heads.")
    check_choice("type", type, TYPES)
    return on_white(heatmaps.by_head(analysis, TYPES.index(type), value))


def difference(
    analysis: Analysis, other: Analysis, by: Literal["type", "order"] = "type"
) -> go.Figure:
    """The focality of `analysis` minus that of `other`, with layers paired by relative depth."""
    check_choice("difference by", by, ("type", "order"))
    figure = heatmaps.difference(analysis, other, orders=by == "order")
    return on_white(figure).update_layout(
        title_text=f"First minus second: how do the {by}s differ?"
    )


def by_word(analysis: Analysis, layer: int = -1) -> go.Figure:
    """Each word's Shapley value in one layer: its equal share of every interaction that it is in."""
    return on_white(
        details.shapley_by_word(analysis, index_in("layer", layer, len(analysis.values)))
    )


def by_role(analysis: Analysis) -> go.Figure:
    """The mean Shapley value of the operands, the operators and the other words, by layer."""
    return on_white(details.shapley_by_role(analysis))


def interaction(analysis: Analysis, variables: Iterable[int]) -> go.Figure:
    """The interaction of some variables, counted from 0, through the layers. A line marks its peak."""
    count = len(analysis.prompt.variables)
    if not (subset := sum({1 << index_in("A variable", index, count) for index in variables})):
        raise InputError("An interaction needs at least one variable.")
    peak = int(abs(analysis.interactions[:, subset]).argmax())
    return on_white(details.followed(analysis, subset, peak))
