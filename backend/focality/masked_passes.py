"""Running every masked prompt: through the tree a layer at a time, or else in plain batches."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ..models.device import free_bytes
from ..models.llama import is_llama
from ..models.stock import is_stock
from ..runtime.errors import ModelError
from ..runtime.work import Progress, Work
from .masking import Game
from .measurement import MaskedRun, Measurement
from .states import TreePass, blocks, plain_states
from .tree import CHUNK_NODES, Chunk, NoTreeError, Tree, chunks

_HELD_BYTES = 64e6
"""The most residual stream kept between layers. A larger tree goes through in several sweeps."""
_FLOATS_A_NODE = 40
"""What a block needs at its peak, in widths of the residual stream."""
_MOST_GPU_NODES = 8192


class TreeFailedError(NoTreeError):
    """An architecture that was expected to take the tree raised an error, which is the cause."""


def _may_take_tree(network: Any) -> bool:
    """Whether every block has attention that can be swapped, and no code of its owner's."""
    layer_types = getattr(network.config.get_text_config(), "layer_types", None) or ()
    return (
        network._supports_attention_backend
        and set(layer_types) <= {"full_attention", "sliding_attention"}
        and is_stock(network)
    )


def _squared_distances(states: Float[Tensor, "prompt *_ width"]) -> np.ndarray:
    """[3, ..., prompt], as `values` takes them. The empty prompt is first, and the whole second."""
    exact = states.cpu().double()
    gaps = exact, exact - exact[1], exact - exact[0]
    found = torch.stack([torch.linalg.vecdot(gap, gap) for gap in gaps])
    return found.movedim(1, -1).numpy()


def _cosine_distances(vectors: Float[Tensor, "prompt head _"]) -> np.ndarray:
    """[head, prompt]: 1 − cosine with the whole prompt's, in a form that keeps small gaps exact."""
    unit = torch.nn.functional.normalize(vectors, dim=-1)
    return ((unit - unit[1]).pow(2).sum(-1).T / 2).cpu().numpy()


def _close(state: Tensor, expected: Tensor) -> bool:
    return bool((state - expected).norm() <= 1e-3 * expected.norm())


def _empty_measurement(network: Any, game: Game, heads: int) -> Measurement:
    depth, subsets = len(blocks(network)), game.whole + 1
    return Measurement(
        np.full((3, depth + 1, subsets), np.nan),
        np.full((2, depth, heads, subsets), np.nan, np.float32),
        network.config.get_text_config().hidden_size,
        network.device.type,
    )


def _sweeps(game: Game, nodes: int, width: int) -> Iterator[list[Chunk]]:
    remaining = chunks(game, nodes)
    while sweep := list(islice(remaining, max(int(_HELD_BYTES / (4 * width * nodes)), 1))):
        yield sweep


def _by_tree(network: Any, game: Game, nodes: int) -> Work[Measurement]:
    """Run the tree. Unless the architecture is known to take it, a plain pass checks each layer."""
    known = is_llama(network)
    expected = None if known else plain_states(network, [game.masked(game.whole)])[0, :, 0]
    found = _empty_measurement(network, game, network.config.get_text_config().num_attention_heads)
    done, total = 0, found.squares.shape[1] * max(game.whole - 1, 1)
    for sweep in _sweeps(game, nodes, found.width):
        passes = [TreePass(network, Tree(chunk, network.device)) for chunk in sweep]
        for layer, block in enumerate([None, *blocks(network)]):
            for run in passes:
                if block is not None:
                    run.advance(block)
                    found.head_gaps[:, layer - 1][..., run.tree.subsets] = [
                        _cosine_distances(vectors) for vectors in run.tree.heads
                    ]
                states = run.states
                if expected is not None and not _close(states[1], expected[layer]):
                    raise NoTreeError
                found.squares[:, layer, run.tree.subsets] = _squared_distances(states)
                done, run.tree.heads = done + len(states) - 2, []
                yield Progress(f"Running {game.whole + 1:,} masked prompts", done / total, found)
    return found


def _by_plain_passes(network: Any, game: Game, nodes: int) -> Work[Measurement]:
    found = _empty_measurement(network, game, 0)
    batch = max(nodes // len(game.tokens) // 4, 1)
    ends = plain_states(network, [game.masked(0), game.masked(game.whole)])[:, :, 0]
    found.squares[..., [0, game.whole]] = _squared_distances(ends)
    for first in range(1, game.whole, batch):
        yield Progress(f"Running {game.whole + 1:,} masked prompts", first / game.whole)
        subsets = list(range(first, min(first + batch, game.whole)))
        states = plain_states(network, [game.masked(subset) for subset in subsets])[:, :, 0]
        found.squares[..., subsets] = _squared_distances(torch.cat([ends, states]))[..., 2:]
    return found


def _chunk_nodes(network: Any) -> int:
    if network.device.type == "cpu":
        return CHUNK_NODES
    a_node = 4 * _FLOATS_A_NODE * network.config.get_text_config().hidden_size
    return min(max(int(free_bytes(network.device) / 2 / a_node), 1), _MOST_GPU_NODES)


def _out_of_memory(error: Exception) -> bool:
    return "out of memory" in str(error)  # On MPS it is a plain RuntimeError.


def measure(network: Any, game: Game, tree: bool = True, nodes: int = 0) -> Work[Measurement]:
    """Run every masked prompt, in chunks of `nodes` tokens that halve when memory runs out.

    Raises NoTreeError if the model cannot take the tree. It can then be run with `tree=False`.
    """
    if tree and not _may_take_tree(network):
        raise NoTreeError
    nodes = nodes or _chunk_nodes(network)
    while nodes:
        try:
            return (yield from (_by_tree if tree else _by_plain_passes)(network, game, nodes))
        except (TypeError, ValueError, RuntimeError, LookupError) as error:
            if not _out_of_memory(error):
                if tree and not is_llama(network):
                    raise TreeFailedError from error
                raise
        nodes //= 2
    raise ModelError("There is too little free memory for even one prompt. Choose a smaller model.")


def masked_run(network: Any, game: Game, subset: int) -> MaskedRun:
    """Run one masked prompt in a plain pass, beside the empty and the whole prompt."""
    prompts = [game.masked(present) for present in (0, game.whole, subset)]
    return MaskedRun(
        subset, _squared_distances(plain_states(network, prompts, slice(None)))[..., [2, 1]]
    )
