"""The maze edits that the benchmarks ask for."""

import random

from ..maze.grid import lattice
from ..maze.request import MazeRequest, seeded_maze


def suggested_edit(seed: int) -> MazeRequest:
    """The first edit that the page would suggest for this seed's maze."""
    request = MazeRequest(seeded_maze(seed, size=6, loops=1))
    return request.toggling(request.original.suggestions()[0])


def random_edit(seed: int, size: int = 6) -> MazeRequest:
    """A toggle of any edge, which may leave the path as it is, or cut the target off."""
    edge = random.Random(seed).choice(lattice(size))
    return MazeRequest(seeded_maze(seed, size, loops=1)).toggling(edge)
