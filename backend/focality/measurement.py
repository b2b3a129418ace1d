"""What is kept of the forward passes: norms and distances, never states. Loads without torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from ..runtime.errors import check_choice
from ..runtime.records import Array
from ..sharing.frames import tidy

if TYPE_CHECKING:
    import pandas as pd

Metric = Literal["cosine", "centred", "mse", "euclidean"]
METRICS: dict[Metric, str] = {
    "cosine": "Cosine",
    "centred": "Centred cosine",
    "mse": "Mean squared error",
    "euclidean": "Euclidean",
}
HeadValue = Literal["pattern", "output"]
_EPSILON = 1e-12


def _cosine(from_origin: np.ndarray, to_whole: np.ndarray) -> np.ndarray:
    """By the law of cosines. It is 0 for a state that lies on the origin."""
    whole = from_origin[..., -1:]
    lengths = np.sqrt(from_origin * whole)
    return (from_origin + whole - to_whole) / 2 / np.where(lengths == 0, np.inf, lengths)


def values(squares: np.ndarray, metric: Metric, width: int) -> np.ndarray:
    """[..., prompt] from [3, ..., prompt], where the last prompt is the whole one.

    `squares` are a state's squared distances from zero, from the whole prompt's state, and from
    the state of the prompt with every variable masked.
    """
    check_choice("metric", metric, METRICS)
    to_zero, to_whole, to_empty = squares
    if metric in ("cosine", "centred"):
        return _cosine(to_zero if metric == "cosine" else to_empty, to_whole)
    distance = to_whole / width if metric == "mse" else to_whole**0.5
    return 1 - distance / (distance.max(-1, keepdims=True) + _EPSILON)  # The least distance is 0.


@dataclass(frozen=True)
class Measurement:
    """The last token, in every masked prompt. A layer that has not run yet is NaN."""

    squares: Array
    """[3, layer, subset], as `values` takes them."""
    head_gaps: Array
    """[2, block, head, subset]: 1 − cosine with the whole prompt's, for attention rows and then
    for heads' outputs. There are no heads if the model cannot take the tree."""
    width: int
    device: str
    answer: str = ""

    def values(self, metric: Metric) -> np.ndarray:
        """[layer, subset]: how like the whole prompt's state each masked prompt's is."""
        return values(self.squares, metric, self.width)

    def __repr__(self) -> str:
        _, layers, subsets = self.squares.shape
        return f"<Measurement of {subsets:,} masked prompts at {layers} layers>"

    def head_values(self, kind: HeadValue) -> np.ndarray:
        """[block, head, subset]: each head's cosine with what it does on the whole prompt."""
        check_choice("head value", kind, get_args(HeadValue))
        return 1 - self.head_gaps[int(kind == "output")].astype(float)


@dataclass(frozen=True)
class MaskedRun:
    """One masked prompt in a plain pass of its own, which shares nothing with the tree."""

    subset: int
    squares: Array
    """[3, layer, position, 2]: for this prompt, and then for the whole one."""

    @property
    def by_position(self) -> np.ndarray:
        """[layer, position]: the cosine with the whole prompt's state at the same token."""
        return _cosine(self.squares[0], self.squares[1])[..., 0]

    def value(self, measurement: Measurement, metric: Metric) -> np.ndarray:
        """[layer]: this prompt's value v, on the scale that `measurement` sets."""
        squares = np.concatenate([self.squares[:, :, -1, :1], measurement.squares], axis=-1)
        return values(squares, metric, measurement.width)[:, 0]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each layer and position, with the cosine of `by_position`."""
        layers, positions = self.by_position.shape
        return tidy({"layer": range(layers), "position": range(positions)}, cosine=self.by_position)

    def __repr__(self) -> str:
        layers, positions = self.by_position.shape
        return f"<MaskedRun of subset {self.subset:#b}: {layers} layers, {positions} positions>"


@dataclass(frozen=True)
class Patterns:
    attention: Array
    """[head, reading token, token read], in one block, on the whole prompt."""

    def to_frame(self) -> "pd.DataFrame":
        """A row for each head, reading position (`query`) and position read (`key`)."""
        axes = zip(("head", "query", "key"), map(range, self.attention.shape), strict=True)
        return tidy(dict(axes), attention=self.attention)

    def __repr__(self) -> str:
        heads, tokens, _ = self.attention.shape
        return f"<Patterns of {heads} heads over {tokens} tokens>"
