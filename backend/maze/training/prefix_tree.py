"""Fresh mazes for the unaided model, each packed with its questions into one prefix tree.

Questions share the maze's adjacency list, and those with the same origin share its tokens too.
Every token sees exactly the text that would come before it if its question stood alone, at the
same positions, so packing saves work and changes nothing that the model computes.
"""

import random
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from .. import tokens as text
from ..grid import GRID, Cell, Edge, Neighbours, closer, distances, neighbours, random_edges
from .batches import CUTS, LOOPS

FEW_LOOPS = (0,) * 8 + (1,) * 6 + LOOPS
"""The numbers of loops to draw from: mostly none or one, as in the mazes that get edited."""
TARGETS_PER_ORIGIN = 2
WHOLE_PATHS = 0.3
"""The share of paths written to their end. The rest stop at their last junction."""
_ORIGIN_TOKENS = 4
"""The tokens of a question that come before its target."""


@dataclass(frozen=True)
class PrefixTrees:
    """One tree a row, in depth-first order."""

    tokens: Int[Tensor, "maze token"]
    positions: Int[Tensor, "maze token"]
    subtree_end: Int[Tensor, "maze token"]
    """The index of the first later token whose text does not include this one."""
    next_token: Float[Tensor, "maze token vocabulary"]
    """Equal shares for each right next token on a path; all zero before the path."""
    listed: int
    """This many tokens at the start of every row are in the list, so they predict nothing."""

    def causal(self) -> Bool[Tensor, "maze query key"]:
        """What a plain causal transformer would see of each question, asked alone."""
        query = torch.arange(self.tokens.shape[1], device=self.tokens.device)[:, None]
        return (query < self.subtree_end[:, None, :]).tril()


def _shifted(edges: list[Edge], down: int, right: int) -> list[Edge]:
    return [((a + down, b + right), (c + down, d + right)) for (a, b), (c, d) in edges]


def _answer(
    rng: random.Random, adjacent: Neighbours, origin: Cell, target: Cell
) -> tuple[list[Cell], list[list[str]]]:
    """A shortest path, perhaps cut short, and the right tokens before it and after each cell."""
    distance = distances(adjacent, target)
    path, right, last_junction = [origin], [[text.cell_token(origin)]], 1
    while path[-1] != target:
        if len(adjacent[path[-1]]) > 2:
            last_junction = len(path)
        steps = closer(adjacent, distance, path[-1])
        right.append([text.cell_token(cell) for cell in steps])
        path.append(rng.choice(steps))
    right.append([text.PATH_END])
    length = len(path) if rng.random() < WHOLE_PATHS else last_junction
    return path[:length], right[: length + 1]


class _Tree:
    def __init__(self) -> None:
        self.tokens: list[str] = []
        self.positions: list[int] = []
        self.subtree_end: list[int] = []
        self.right: dict[int, list[str]] = {}

    def grow(self, tokens: list[str], position: int) -> range:
        """Append a branch whose first token is at `position`, and give its indices."""
        branch = range(len(self.tokens), len(self.tokens) + len(tokens))
        self.tokens += tokens
        self.positions += range(position, position + len(tokens))
        self.subtree_end += [branch.stop] * len(tokens)
        return branch

    def close(self, branch: range) -> None:
        """Make all that was appended since `branch` its descendants."""
        self.subtree_end[branch.start : branch.stop] = [len(self.tokens)] * len(branch)


def _tree(rng: random.Random, size: int, length: int, anywhere: bool) -> _Tree:
    edges = random_edges(rng, size, rng.choice(FEW_LOOPS), rng.choice(CUTS))
    if anywhere:
        edges = _shifted(edges, rng.randint(0, GRID - size), rng.randint(0, GRID - size))
    adjacent, tree = neighbours(edges), _Tree()
    trunk = tree.grow(text.list_tokens(edges), 0)
    while len(tree.tokens) < length:
        origin = rng.choice(list(adjacent))
        reachable = list(distances(adjacent, origin))[1:]
        shared = tree.grow(text.question_tokens(origin, origin)[:_ORIGIN_TOKENS], len(trunk))
        for target in rng.sample(reachable, min(TARGETS_PER_ORIGIN, len(reachable))):
            path, right = _answer(rng, adjacent, origin, target)
            asked = text.question_tokens(origin, target)[_ORIGIN_TOKENS:]
            branch = tree.grow([*asked, *map(text.cell_token, path)], len(trunk) + len(shared))
            tree.right |= zip(branch[-len(right) :], right, strict=True)
        tree.close(shared)
    tree.close(trunk)
    return tree


def fresh_trees(
    rng: random.Random, size: int, count: int, anywhere: bool, device: torch.device
) -> PrefixTrees:
    """`count` mazes of one size, in the grid's top left corner or `anywhere` on it.

    A row's length depends on the size alone, so the last question may be cut short.
    """
    length = 8 * size**2
    trees = [_tree(rng, size, length, anywhere) for _ in range(count)]
    next_token = np.zeros((count, length, len(text.VOCABULARY)), np.float32)
    for row, tree in enumerate(trees):
        for index, right in tree.right.items():
            for token in right if index < length else ():
                next_token[row, index, text.TOKEN_ID[token]] = 1 / len(right)
    columns = np.array(
        [
            (text.encode(tree.tokens[:length]), tree.positions[:length], tree.subtree_end[:length])
            for tree in trees
        ]
    )
    tokens, positions, subtree_end = torch.from_numpy(columns).to(device).unbind(1)
    shortest_list = text.EDGE_TOKENS * (size**2 - 1 - max(CUTS))
    return PrefixTrees(
        tokens,
        positions,
        subtree_end,
        torch.from_numpy(next_token).to(device),
        shortest_list // 8 * 8,  # Matrix kernels are quickest on multiples of 8.
    )
