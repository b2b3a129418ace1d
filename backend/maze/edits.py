"""Toggling edges inside the model, by adding vectors to the residual stream after block 0.

An edge lives at its semicolon, as latents of its own and latents that all semicolons share.
Removing it turns both off there. A new edge has no semicolon, so it takes over a token that later
blocks ignore: that token's latents are turned off, and both kinds are turned on. The SAE's error
term is never touched, so an empty edit changes nothing.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor

from ..runtime.errors import InputError, check_choice
from .dictionary import Dictionary
from .grid import Edge, Maze, sorted_edge
from .model import Change
from .request import METHODS, Method
from .results import Edit, LatentChange
from .sae import Sae
from .tokens import EDGE_TOKENS, arrow_position, semicolon_position


def _spare_positions(maze: Maze) -> list[int]:
    """The list's end marker, then its arrows, then its cells, each from the back."""
    arrows = [arrow_position(index) for index in reversed(range(len(maze.edges)))]
    return [
        semicolon_position(len(maze.edges) - 1) + 1,
        *(a + o for o in (0, 1, -1) for a in arrows),
    ]


def _semicolons(maze: Maze) -> dict[Edge, int]:
    return {sorted_edge(edge): semicolon_position(index) for index, edge in enumerate(maze.edges)}


def _positions(maze: Maze, toggles: Sequence[Edge], method: Method) -> list[int]:
    own = _semicolons(maze)
    free = list(own.values())[::-1] if method == "overlay" else _spare_positions(maze)
    if sum(edge not in own for edge in toggles) > len(free):
        raise InputError(
            f"This maze's text has room for {len(free)} added edges. Add fewer, or use a token edit."
        )
    return [own[edge] if edge in own else free.pop(0) for edge in toggles]


def token_edits(maze: Maze, toggles: Sequence[Edge]) -> list[Edit]:
    """Where each toggle changes the text: in the old prompt if it removes, in the new if it adds."""
    toggles = [sorted_edge(edge) for edge in toggles]
    ends = _semicolons(maze.toggled(toggles)) | _semicolons(maze)
    return [
        Edit(edge, edge not in maze.passages, tuple(range(ends[edge] + 1))[-EDGE_TOKENS:], (), 0.0)
        for edge in toggles
    ]


@dataclass(frozen=True)
class Editor:
    sae: Sae
    dictionary: Dictionary

    def _levels(self, levels: dict[int, float]) -> Float[Tensor, " latent"]:
        latents = torch.zeros(self.sae.config.latents)
        latents[list(levels)] = torch.tensor(list(levels.values()))
        return latents

    def _latent_shift(self, now: Tensor, edge: Edge, added: bool, method: Method) -> Tensor:
        own = self._levels(self.dictionary.of_edge[edge].levels)
        whole = method != "overlay"
        own += self._levels(self.dictionary.shared) * whole
        shift = own - now * whole if added else -now * (own > 0)
        if method != "random":
            return shift
        rng = random.Random(f"{edge} {now.sum():.1f}")
        others = [latent for latent in self.dictionary.alive if not shift[latent]]
        chosen = rng.sample(others, min(len(others), max(int(shift.count_nonzero()), 1)))
        noise = self._levels(dict.fromkeys(chosen, 1.0))
        return noise * (shift @ self.sae.decoder).norm() / (noise @ self.sae.decoder).norm()

    def _probe_shift(self, resid: Tensor, edge: Edge, added: bool) -> Float[Tensor, " width"]:
        """The edit along the edge's probe, with no SAE. A new edge starts from the mean semicolon."""
        direction = torch.tensor(self.dictionary.of_edge[edge].probe)
        return torch.tensor(self.dictionary.semicolon) - resid + direction if added else -direction

    def change(
        self,
        maze: Maze,
        resid: Float[Tensor, "token width"],
        toggles: Sequence[Edge],
        method: Method,
        strength: float = 1.0,
    ) -> tuple[Change, list[Edit]]:
        """What to add to `resid`, the residual stream over the prompt, to toggle each edge."""
        check_choice("method", method, [name for name in METHODS if name != "token"])
        toggles = [sorted_edge(edge) for edge in toggles]
        change, edits = torch.zeros_like(resid), []
        for edge, position in zip(toggles, _positions(maze, toggles, method), strict=True):
            added, latents = edge not in maze.passages, []
            if method == "probe":
                vector = strength * self._probe_shift(resid[position], edge, added)
            else:
                now = self.sae.encode(resid[position])
                shift = strength * self._latent_shift(now, edge, added, method)
                vector = shift @ self.sae.decoder
                for index in shift.nonzero()[:, 0].tolist():
                    latents.append(
                        LatentChange(index, now[index].item(), (now + shift)[index].item())
                    )
            change[position] += vector
            edits.append(Edit(edge, added, (position,), tuple(latents), vector.norm().item()))
        return change, edits
