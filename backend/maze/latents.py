"""Setting single SAE latents, and reading which passage a semicolon's latents then describe.

Most edge latents stand for a cell, and an edge is a pair of them. So turning one cell's latent off
and another's on moves a passage. Latents are compared through the decoder, because several can
stand for nearly the same direction.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ..runtime.errors import InputError
from .dictionary import Dictionary
from .grid import Edge
from .notation import LatentValue
from .results import LatentEdit, Swap
from .sae import Sae

Latents = Float[Tensor, " latent"]

READABLE = 0.8
"""The least cosine with an edge's mean latents at which latents are read as that edge.

One of an edge's two cells alone comes to about 0.7, and an edge that shares a cell to about 0.5.
"""


def dense(levels: Mapping[int, float], count: int) -> Latents:
    """A vector of `count` latents, which are zero but for those in `levels`."""
    latents = torch.zeros(count)
    latents[list(levels)] = torch.tensor(list(levels.values()))
    return latents


@dataclass(frozen=True)
class LatentEditor:
    sae: Sae
    dictionary: Dictionary

    @cached_property
    def _own_decoder(self) -> Float[Tensor, "latent width"]:
        """The decoder, with a row of zeros for each latent that all semicolons share."""
        shared = dense(self.dictionary.shared, self.sae.config.latents) > 0
        return self.sae.decoder * ~shared[:, None]

    @cached_property
    def _edge_vectors(self) -> dict[Edge, Float[Tensor, " width"]]:
        count = self.sae.config.latents
        return {f.edge: dense(f.levels, count) @ self._own_decoder for f in self.dictionary.edges}

    def reading(self, latents: Latents) -> Edge | None:
        """The edge whose mean latents these most resemble, or None if none is close."""
        vectors = torch.stack(list(self._edge_vectors.values()))
        cosine, index = F.cosine_similarity(vectors, latents @ self._own_decoder).max(0)
        return list(self._edge_vectors)[int(index)] if cosine >= READABLE else None

    def set_values(
        self, values: Sequence[LatentValue], latents: Mapping[int, Latents]
    ) -> tuple[dict[int, Latents], list[LatentEdit]]:
        """The shift in the latents at each edited position. `latents` holds them as they stand."""
        count = self.sae.config.latents
        shifts: dict[int, Latents] = defaultdict(lambda: torch.zeros(count))
        edits = []
        for position, latent, value in values:
            if latent not in range(count):
                raise InputError(f"There is no latent {latent}. Latents run from 0 to {count - 1}.")
            before = latents[position][latent].item()
            shifts[position][latent] = value - before
            edits.append(LatentEdit(position, latent, before, value))
        return dict(shifts), edits

    def best_swap(self, position: int, latents: Latents, edge: Edge) -> Swap | None:
        """The one latent to turn off, and the one to turn on, that come closest to `edge`.

        The new latent is one of the edge's own, at its least-squares value. There is no swap if no
        such pair exists.
        """
        decoder = self._own_decoder
        active = [i for i in latents.nonzero()[:, 0].tolist() if i not in self.dictionary.shared]
        silent = [i for i in self.dictionary.of_edge[edge].levels if not latents[i]]
        if not active or not silent:
            return None
        remaining = latents @ decoder - latents[active, None] * decoder[active]
        wanted = self._edge_vectors[edge] - remaining  # [off, width]
        values = (wanted @ decoder[silent].T).relu()  # The decoder's rows have unit length.
        errors = wanted.pow(2).sum(1, keepdim=True) - values**2
        off, on = divmod(int(errors.argmin()), len(silent))
        return Swap(position, active[off], silent[on], round(values[off, on].item(), 2), edge)
