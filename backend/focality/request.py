"""What is asked of a focality analysis, and what comes back. Loads without torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..runtime.catalogue import DEFAULT_MODEL
from ..runtime.records import Array
from ..runtime.text import clean_prompt
from .interactions import TYPES, focality, interactions, order_members, type_members
from .variables import Prompt

Metric = Literal["cosine", "mse", "euclidean"]
METRICS: dict[Metric, str] = {
    "cosine": "Cosine",
    "mse": "Mean squared error",
    "euclidean": "Euclidean",
}
_EPSILON = 1e-12


@dataclass(frozen=True)
class FocalityRequest:
    prompt: str
    model: str = DEFAULT_MODEL
    metric: Metric = "cosine"
    roles: tuple[str, ...] = ()
    """Overrides of the detected roles, each as `3:frozen`, counting words from 0."""
    mask: str = ""
    """The token that replaces absent words. Empty means the unknown, padding or end token."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "prompt", clean_prompt(self.prompt))


@dataclass(frozen=True)
class Token:
    id: int
    text: str
    variable: int | None
    """None if the token is never masked."""


@dataclass(frozen=True)
class Measurement:
    """All that the metrics need of the last token's states. Each array is [layer, subset]."""

    squared_norm: Array
    squared_distance: Array
    """From the state that the whole prompt gives. With the norms, this fixes the dot product."""
    width: int
    answer: str
    device: str

    def values(self, metric: Metric) -> np.ndarray:
        if metric == "cosine":
            whole = self.squared_norm[:, -1:]
            dot = (self.squared_norm + whole - self.squared_distance) / 2
            return dot / np.maximum(np.sqrt(self.squared_norm * whole), np.finfo(float).tiny)
        distance = (
            self.squared_distance / self.width if metric == "mse" else self.squared_distance**0.5
        )
        above_least = distance - distance.min(1, keepdims=True)
        return 1 - above_least / (above_least.max(1, keepdims=True) + _EPSILON)


@dataclass(frozen=True)
class Analysis:
    request: FocalityRequest
    prompt: Prompt
    tokens: tuple[Token, ...]
    mask: Token
    measurement: Measurement

    @cached_property
    def values(self) -> np.ndarray:
        """[layer, subset]. Layer 0 is the embedding; bit i of a subset is variable i."""
        return self.measurement.values(self.request.metric)

    @cached_property
    def interactions(self) -> np.ndarray:
        return interactions(self.values)

    @property
    def type_members(self) -> np.ndarray:
        return type_members([variable.role for variable in self.prompt.variables])

    @property
    def order_members(self) -> np.ndarray:
        return order_members(len(self.prompt.variables))

    @property
    def by_type(self) -> np.ndarray:
        """[layer, type], in the order of `TYPES`."""
        return focality(self.interactions, self.type_members)

    @property
    def by_order(self) -> np.ndarray:
        """[layer, order − 1]"""
        return focality(self.interactions, self.order_members)

    def to_json(self) -> dict[str, Any]:
        return {
            "cue": self.prompt.cue,
            "variables": [{"text": word.text, "role": word.role} for word in self.prompt.variables],
            "tokens": [vars(token) for token in self.tokens],
            "mask_id": self.mask.id,
            "answer": self.measurement.answer,
            "values": self.values.tolist(),
            "interactions": self.interactions.tolist(),
            "by_type": dict(zip(TYPES, _nullable(self.by_type.T), strict=True)),
            "by_order": _nullable(self.by_order),
        }


def _nullable(values: np.ndarray) -> list[list[float | None]]:
    return [[None if np.isnan(value) else value for value in row] for row in values.tolist()]
