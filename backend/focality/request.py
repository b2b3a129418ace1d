"""What is asked of a focality analysis, and what comes back. Loads without torch."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from ..models.catalogue import DEFAULT_MODEL, model_spec
from ..runtime.errors import check_choice
from ..text.prompts import clean_prompt, shortened
from . import interactions as harsanyi
from .frames import Table, frame_of
from .interactions import SIGNS, TYPES, Sign
from .measurement import METRICS, HeadValue, Measurement, Metric
from .variables import Prompt, read_prompt, read_words

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FocalityRequest:
    prompt: str
    model: str = DEFAULT_MODEL
    metric: Metric = "cosine"
    roles: tuple[str, ...] = ()
    """Overrides of the detected roles, each as `3:frozen`, counting words from 0."""
    mask: str = ""
    """The token that replaces absent words. Empty means the unknown, padding or end token."""
    sign: Sign = "absolute"
    """Which interactions focality averages."""
    adapter: str = ""
    """A LoRA adapter for the model, by hub name or folder."""

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, METRICS)
        check_choice("sign", self.sign, SIGNS)
        object.__setattr__(self, "prompt", clean_prompt(self.prompt))
        read_words(self.prompt, self.roles)

    @property
    def model_label(self) -> str:
        return model_spec(self.model, self.adapter).label


@dataclass(frozen=True)
class Proposal:
    """A request that fits, in place of one that does not."""

    request: FocalityRequest
    prompt: Prompt
    seconds: float


@dataclass(frozen=True)
class Token:
    id: int
    text: str
    variable: int | None
    """None if the token is never masked."""


@dataclass(frozen=True)
class Analysis:
    request: FocalityRequest
    prompt: Prompt
    tokens: tuple[Token, ...]
    mask: Token
    measurement: Measurement

    @property
    def passes(self) -> tuple[object, ...]:
        """What fixes the forward passes: analyses that share it share their measurement."""
        return self.request.model, self.request.adapter, self.tokens, self.mask

    def reread(self, request: FocalityRequest) -> "Analysis | None":
        """The analysis for `request`, if it needs the very same forward passes."""
        settled = attrgetter("prompt", "model", "mask", "adapter")
        if settled(self.request) != settled(request):
            return None
        prompt = read_prompt(request.prompt, request.roles)
        same = prompt.spans == self.prompt.spans
        return replace(self, request=request, prompt=prompt) if same else None

    @cached_property
    def values(self) -> np.ndarray:
        """[layer, subset]. Layer 0 is the embedding; bit i of a subset is variable i."""
        return self.measurement.values(self.request.metric)

    @cached_property
    def interactions(self) -> np.ndarray:
        """[layer, subset]: the Harsanyi interaction of each subset of the variables."""
        return harsanyi.interactions(self.values)

    @property
    def type_members(self) -> np.ndarray:
        return harsanyi.type_members(self.prompt.roles)

    @property
    def order_members(self) -> np.ndarray:
        return harsanyi.order_members(len(self.prompt.variables))

    @property
    def members(self) -> np.ndarray:
        """[group, subset]: which subsets are of each type, and then of each order."""
        return np.vstack([self.type_members, self.order_members])

    @property
    def by_type(self) -> np.ndarray:
        """[layer, type]: the focality of each type of interaction, in the order of `TYPES`."""
        return harsanyi.focality(self.interactions, self.type_members, self.request.sign)

    @property
    def by_order(self) -> np.ndarray:
        """[layer, order − 1]: the focality of the interactions between that many variables."""
        return harsanyi.focality(self.interactions, self.order_members, self.request.sign)

    @property
    def order_matched(self) -> np.ndarray:
        """[layer, type], with each interaction first divided by the mean |I| at its order."""
        matched = harsanyi.order_matched(self.interactions)
        return harsanyi.group_means(matched, self.type_members, self.request.sign)

    def by_head(self, members: np.ndarray, kind: HeadValue = "pattern") -> np.ndarray:
        """[block, head, group]: each head's focality. Block b writes layer b + 1."""
        values = self.measurement.head_values(kind)
        if not values.size:
            return np.empty((*values.shape[:2], len(members)))
        effects = harsanyi.interactions(values.reshape(-1, values.shape[-1]))
        return harsanyi.focality(effects, members, self.request.sign).reshape(*values.shape[:2], -1)

    @property
    def shapley(self) -> np.ndarray:
        """[layer, variable]: each variable's Shapley value."""
        return harsanyi.shapley(self.interactions)

    @property
    def shapley_by_role(self) -> dict[str, np.ndarray]:
        """For each role in the prompt, [layer]: the mean Shapley value of its variables."""
        roles, by_word = np.array(self.prompt.roles), self.shapley
        return {role: by_word[:, roles == role].mean(1) for role in sorted(set(self.prompt.roles))}

    @property
    def skewness(self) -> np.ndarray:
        """[layer]: the skewness of the non-empty interactions, about zero."""
        return harsanyi.skewness(self.interactions)

    @property
    def matching_error(self) -> float:
        """The most that the interactions inside any subset miss its value by."""
        return float(np.abs(harsanyi.triggered(self.interactions) - self.values).max())

    @property
    def embedding_error(self) -> float:
        """The largest non-empty interaction at the embedding, where all should be 0."""
        return float(np.abs(self.interactions[0, 1:]).max())

    def strongest(self, layer: int, members: np.ndarray, count: int) -> list[int]:
        """The subsets among `members` [subset] with the largest interactions of the chosen sign."""
        effects = self.interactions[layer]
        signed = {"absolute": np.abs(effects), "positive": effects, "negative": -effects}
        sizes = np.where(members, signed[self.request.sign], 0)
        return [int(subset) for subset in np.argsort(-sizes)[:count] if sizes[subset] > 0]

    def to_frame(self, by: Table = "type") -> "pd.DataFrame":
        """A tidy table, with a row for each layer and each type, order, subset, word or head."""
        return frame_of(self, by)

    def __repr__(self) -> str:
        return (
            f"<Analysis of {shortened(self.request.prompt, 60)!r} on {self.request.model_label}: "
            f"{len(self.prompt.variables)} variables, layers 0 to {len(self.values) - 1}, "
            f"answer {shortened(self.measurement.answer, 24)!r}>"
        )

    def to_json(self) -> dict[str, Any]:
        def typed(values: np.ndarray) -> dict[str, Any]:
            return dict(zip(TYPES, _nullable(np.moveaxis(values, -1, 0)), strict=True))

        return {
            "cue": self.prompt.cue,
            "variables": [{"text": word.text, "role": word.role} for word in self.prompt.variables],
            "tokens": [vars(token) for token in self.tokens],
            "mask_id": self.mask.id,
            "answer": self.measurement.answer,
            "values": self.values.tolist(),
            "interactions": self.interactions.tolist(),
            "by_type": typed(self.by_type),
            "by_order": _nullable(self.by_order),
            "noise_by_type": typed(harsanyi.noise_focality(self.type_members)),
            "noise_by_order": _nullable(harsanyi.noise_focality(self.order_members)),
            "order_matched": typed(self.order_matched),
            "by_head": typed(self.by_head(self.type_members)),
            "shapley": self.shapley.tolist(),
            "skewness": _nullable(self.skewness),
            "matching_error": self.matching_error,
            "embedding_error": self.embedding_error,
        }


def _nullable(values: np.ndarray) -> list[Any]:
    return np.where(np.isnan(values), np.array(None), values).tolist()
