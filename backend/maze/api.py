"""The maze's part of `import cutaway`."""

import os
import random
from typing import TYPE_CHECKING

from .. import maze
from ..runtime.blocking import taking_fields_of, wait_for
from ..runtime.errors import InputError
from ..runtime.indices import index_in
from ..runtime.startup import start_torch
from . import grid
from .exchange import as_tokens, edge_name, read_edge
from .history import History, load_history
from .request import MODELS, MazeRequest, long_maze, model_folder
from .results import Ablation, Attention, Circuit, Firing, Passage, Solution
from .traces import Junctions, Trace

if TYPE_CHECKING:
    from .workbench import Workbench

__all__ = [
    "MazeRequest",
    "Solution",
    "ablate",
    "maze_attention",
    "maze_circuit",
    "maze_history",
    "maze_junctions",
    "maze_latents",
    "maze_model",
    "maze_passage",
    "maze_trace",
    "random_maze",
    "solve",
]

_SMALLEST = 3


def random_maze(seed: int | None = None, size: int = grid.GRID, loops: int = 1) -> str:
    """A connected maze of `size` by `size` cells, as the text that the models read.

    The same `seed` gives the same maze. `loops` walls are opened beyond those that connect it.
    """
    if not _SMALLEST <= size <= grid.GRID or loops < 0:
        raise InputError(
            f"The size is {size} and the loops are {loops}. The size must be from {_SMALLEST} to "
            f"{grid.GRID}, and the loops 0 or more."
        )
    rng = random.Random(None if seed is None else f"random_maze {seed}")
    return as_tokens(long_maze(rng, size, loops))


@taking_fields_of(MazeRequest)
def solve(request: MazeRequest) -> Solution:
    """Decode a maze model's path, before and after walls are toggled inside its activations.

        cutaway.solve(cutaway.random_maze(seed=1), add=["0,0:0,1"]).after.path

    The arguments are the fields of `MazeRequest`. `maze` is the maze's text, in token or ASCII form.
    An edge is two neighbouring cells, each as row,column. `latents=["12:141=0"]` sets latent 141 to 0
    at token 12, and `ablate=["3.1"]` silences head 1 of block 3.
    """
    return wait_for(maze.solve(request))


def maze_latents(solution: Solution) -> Firing:
    """The SAE's latents at each token of the unedited maze, and of the model's path through it."""
    return wait_for(maze.fire(solution.request))


def maze_attention(solution: Solution) -> tuple[Attention, Attention]:
    """Every head's attention while the path is written: before the edits, and after them."""
    return wait_for(maze.attend(solution))


def maze_circuit(model: str | os.PathLike[str] = MODELS[0]) -> Circuit:
    """Where the first block's heads look from the semicolon that ends each edge."""
    return wait_for(maze.trace_circuit(os.fspath(model)))


def maze_passage(solution: Solution, passage: str | int) -> Passage:
    """The latents at a passage such as "0,0:0,1", or at a token's position, and the swaps on offer.

    swap = cutaway.maze_passage(solution, "0,0:0,1").swaps[0]
    cutaway.solve(solution.request, latents=swap.latents)
    """
    if not isinstance(passage, str):
        return wait_for(maze.inspect_token(solution, passage))
    if (edge := read_edge(passage)) not in solution.positions:
        raise InputError(f"No token holds the edge {edge_name(edge)}. Choose one of the passages.")
    return wait_for(maze.inspect_token(solution, solution.positions[edge]))


def maze_junctions(solution: Solution) -> Junctions:
    """The next cell's probability after each block, at each junction, before and after the edits."""
    return wait_for(maze.weigh_junctions(solution))


def maze_trace(solution: Solution, step: int | None = None) -> Trace:
    """Patch the edited run into the plain one, by block and position.

    It measures the choice made after `step` cells: by default, where the two paths part.
    """
    step = solution.fork if step is None else index_in("step", step, len(solution.after.tokens))
    return wait_for(maze.trace_edit(solution, min(step, len(solution.after.tokens) - 1)))


def maze_history(model: str | os.PathLike[str] = "unaided") -> History:
    """The circuit's scores, and the share of mazes solved, at checkpoints of a model's training."""
    if (history := load_history(os.fspath(model))) is None:
        raise InputError(
            f"The checkpoints of {model} were not scored. Train it again to score them."
        )
    return history


def ablate(solution: Solution, head: int, layer: int = 0) -> Ablation:
    """Silence one head, and measure what breaks: in this maze under its edits, and in fresh ones."""
    wait_for(start_torch())
    from .solver import load_solver

    model = load_solver(solution.request.model).model
    head, layer = index_in("head", head, model.heads), index_in("layer", layer, len(model.blocks))
    return wait_for(maze.ablate(solution.request, head, layer))


def maze_model(model: str | os.PathLike[str] = MODELS[0]) -> "Workbench":
    """A maze transformer with its SAE and its activations: "terry", "stan", "unaided" or a folder.

    Each call loads a new copy on the CPU, so hooks and edits on it do not reach `solve`.
    """
    folder = model_folder(os.fspath(model))
    wait_for(start_torch())
    from .workbench import Workbench

    return Workbench(folder)
