"""Maze: editing the world model of a maze-solving transformer (Spies et al., 2024)."""

from ..runtime.startup import start, start_torch
from ..runtime.work import Work
from .request import MazeRequest
from .results import Ablation, Attention, Circuit, Firing, Solution

__all__ = ["MazeRequest", "Solution", "ablate", "attend", "fire", "solve", "trace_circuit"]


def solve(request: MazeRequest) -> Work[Solution]:
    """The model's path before and after the request's edits."""
    yield from start_torch()
    from .solver import cached_solution

    return (yield from cached_solution(request))


def fire(request: MazeRequest) -> Work[Firing]:
    """Which latents fire at each token of the unedited maze and the model's path."""
    yield from start_torch()
    from .solver import firing

    return firing(request)


def ablate(request: MazeRequest, head: int) -> Work[Ablation]:
    """What breaks when one head of block 0 is silenced."""
    yield from start_torch()
    from .ablation import ablation

    return (yield from ablation(request, head))


def attend(solution: Solution) -> Work[tuple[Attention, Attention]]:
    """Every head's attention, before and after the edits."""
    yield from _start_lens()
    from .lens import attention

    return attention(solution)


def trace_circuit(model: str) -> Work[Circuit]:
    """How block 0's heads build an edge at its semicolon."""
    yield from _start_lens()
    from .lens import circuit

    return circuit(model)


def _start_lens() -> Work[None]:
    yield from start_torch()
    yield from start("transformer_lens.model_bridge", "TransformerLens")
