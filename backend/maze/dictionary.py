"""What a model's SAE latents mean, as measured when it was trained. Loads without torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..runtime.records import Array, read_record
from .exchange import read_edge
from .grid import Edge
from .request import model_folder
from .tokens import cell_token

Kind = Literal["edge", "semicolon", "list token", "path token", "cell group", "other", "dead"]
KINDS: dict[Kind, str] = {
    "edge": "fires at the semicolons of a few edges",
    "semicolon": "fires at semicolons, whatever their edge",
    "list token": "fires on one token in the adjacency list",
    "path token": "fires on one token in the question or the path",
    "cell group": "fires on a loose group of cells",
    "other": "fires on a mix of tokens",
    "dead": "never fired in the sample",
}


@dataclass(frozen=True)
class Split:
    """A node of a decision tree. Each branch is another node, or the verdict."""

    latent: int
    silent: "Split | bool"
    firing: "Split | bool"


def recognises(tree: Split | bool, latents: np.ndarray) -> np.ndarray:
    """The tree's verdict on each row of `latents` [row, latent]."""
    if isinstance(tree, bool):
        return np.full(len(latents), tree)
    fires = latents[:, tree.latent] > 0
    return np.where(fires, recognises(tree.firing, latents), recognises(tree.silent, latents))


@dataclass(frozen=True)
class EdgeFeature:
    edge: Edge
    tree: Split | bool
    balanced_accuracy: float
    """On mazes that the tree was not fitted to."""
    levels: dict[int, float]
    """The edge's latents: those that fire where its tree recognises it, at their mean there."""
    probe: Array
    """[width]: a linear probe's direction, as long as the edge's distance from the mean."""


@dataclass(frozen=True)
class Latent:
    kind: Kind
    density: float
    """The share of all tokens at which it fires."""
    tokens: dict[str, float]
    """The tokens that carry most of its activation, with their shares."""
    cells: dict[str, float]
    """Mean activation on each cell's token, where it is not zero."""
    edges: dict[str, float]
    """Mean activation at each edge's semicolon, where it is not zero."""


@dataclass(frozen=True)
class Health:
    tokens: int
    explained_variance: float
    explained_at_semicolons: float
    l0: float
    mazes: int
    accuracy: float
    spliced_accuracy: float
    """Exact paths when the reconstruction replaces the residual stream at every token."""


@dataclass(frozen=True)
class Dictionary:
    edges: tuple[EdgeFeature, ...]
    shared: dict[int, float]
    """The latents that mark a token as a semicolon, at their mean there."""
    semicolon: Array
    """[width]: the mean residual stream at a semicolon."""
    latents: tuple[Latent, ...]
    health: Health

    @cached_property
    def of_edge(self) -> dict[Edge, EdgeFeature]:
        return {feature.edge: feature for feature in self.edges}

    @property
    def alive(self) -> list[int]:
        """The latents that fired in the sample."""
        return [index for index, latent in enumerate(self.latents) if latent.kind != "dead"]

    def meaning(self, index: int) -> str:
        """What a latent stands for at a semicolon, from the edges where it is at least half its peak."""
        means = self.latents[index].edges
        strong = [
            read_edge(name) for name, mean in means.items() if mean >= max(means.values()) / 2
        ]
        if index in self.shared:
            return "any passage"
        if len(strong) < 2:
            return f"passage {next(iter(means))}" if strong else KINDS[self.latents[index].kind]
        common = set(strong[0]).intersection(*strong)
        return f"cell {cell_token(common.pop())}" if common else f"{len(strong)} passages"

    def usual_value(self, index: int) -> float:
        """A latent's mean where it is strongest: at one edge's semicolon, or on one cell's token."""
        latent = self.latents[index]
        return max([*latent.edges.values(), *latent.cells.values()], default=1.0)

    @property
    def identified(self) -> int:
        """How many edges their trees identify at 99% balanced accuracy."""
        return sum(feature.balanced_accuracy >= 0.99 for feature in self.edges)


def load_dictionary(model: str) -> Dictionary:
    return read_record(Dictionary, model_folder(model) / "dictionary.json", "train maze")
