"""An analysis as tidy tables."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from ..runtime.errors import check_choice
from ..sharing.frames import tidy
from .interactions import TYPES, noise_focality

if TYPE_CHECKING:
    import pandas as pd

    from .request import Analysis

Table = Literal["type", "order", "subset", "word", "head"]


def _layers(analysis: "Analysis") -> range:
    return range(len(analysis.values))


def _noise(analysis: "Analysis", members: np.ndarray) -> np.ndarray:
    return noise_focality(members) * (-1 if analysis.request.sign == "negative" else 1)


def _by_type(analysis: "Analysis") -> "pd.DataFrame":
    return tidy(
        {"layer": _layers(analysis), "type": TYPES},
        focality=analysis.by_type,
        noise=_noise(analysis, analysis.type_members),
        order_matched=analysis.order_matched,
    )


def _by_order(analysis: "Analysis") -> "pd.DataFrame":
    return tidy(
        {"layer": _layers(analysis), "order": range(1, len(analysis.prompt.variables) + 1)},
        focality=analysis.by_order,
        noise=_noise(analysis, analysis.order_members),
    )


def _by_subset(analysis: "Analysis") -> "pd.DataFrame":
    subsets, words = range(analysis.values.shape[1]), analysis.prompt.variables
    spelled = [" ".join(w.text for i, w in enumerate(words) if s >> i & 1) for s in subsets]
    types = np.array(TYPES, object)[analysis.type_members.argmax(0)]
    types[0] = None  # The empty set has no type.
    return tidy(
        {"layer": _layers(analysis), "subset": subsets},
        words=np.array(spelled, object),
        order=[subset.bit_count() for subset in subsets],
        type=types,
        value=analysis.values,
        interaction=analysis.interactions,
    )


def _by_word(analysis: "Analysis") -> "pd.DataFrame":
    words = analysis.prompt.variables
    return tidy(
        {"layer": _layers(analysis), "variable": range(len(words))},
        word=[word.text for word in words],
        role=analysis.prompt.roles,
        shapley=analysis.shapley,
    )


def _by_head(analysis: "Analysis") -> "pd.DataFrame":
    focality = analysis.by_head(analysis.type_members)
    blocks, heads, _ = focality.shape
    return tidy(
        {"layer": range(1, blocks + 1), "head": range(heads), "type": TYPES}, focality=focality
    )


_TABLES = {
    "type": _by_type,
    "order": _by_order,
    "subset": _by_subset,
    "word": _by_word,
    "head": _by_head,
}


def frame_of(analysis: "Analysis", by: Table) -> "pd.DataFrame":
    """Each row names its model and prompt, so that the tables of many analyses can be joined."""
    check_choice("table by", by, _TABLES)
    table = _TABLES[by](analysis)
    table.insert(0, "model", analysis.request.model_label)
    table.insert(1, "prompt", analysis.request.prompt)
    return table
