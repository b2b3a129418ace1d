"""Running every masked prompt: through the tree a layer at a time, or else in plain batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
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
from ..runtime.work import Progress, Work, finish
from .lens import AnswerValue
from .masking import Game
from .measurement import MaskedRun, Measurement
from .states import Hooks, TreePass, blocks, plain_states
from .tree import CHUNK_NODES, Chunk, NoTreeError, Tree, chunks

_HELD_BYTES = 64e6
"""The most residual stream kept between layers. A larger tree goes through in several sweeps."""
_FLOATS_A_NODE = 40
"""What a block needs at its peak, in widths of the residual stream."""
_MOST_GPU_NODES = 8192


class TreeFailedError(NoTreeError):
    """An architecture that was expected to take the tree raised an error, which is the cause."""


def may_take_tree(network: Any) -> bool:
    """Whether every block has attention that can be swapped, and no code of its owner's."""
    layer_types = getattr(network.config.get_text_config(), "layer_types", None) or ()
    return (
        network._supports_attention_backend
        and set(layer_types) <= {"full_attention", "sliding_attention"}
        and is_stock(network)
    )


def _squared_distances(states: Float[Tensor, "prompt *_ width"]) -> np.ndarray:
    """[3, ..., prompt]: squared distances from zero, from the second state, and from the first.

    Those two must be the whole prompt's and the empty one's.
    """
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


class _Recorder:
    """Fills a `Measurement` in from the last token's states, as the passes give them."""

    def __init__(self, network: Any, game: Game, heads: int, value: AnswerValue | None) -> None:
        depth, count = len(blocks(network)), len(game.subsets)
        self._value = value
        self._columns = {subset: column for column, subset in enumerate(game.subsets)}
        self.text = f"Running {count:,} masked prompts"
        self.found = Measurement(
            np.full((3, depth + 1, count), np.nan),
            np.full((2, depth, heads, count), np.nan, np.float32),
            network.config.get_text_config().hidden_size,
            network.device.type,
            log_odds=np.full((depth + 1, count), np.nan) if value else None,
        )

    def add_states(
        self, layer: int, subsets: list[int], states: Float[Tensor, "prompt width"]
    ) -> None:
        """The empty and the whole prompt come first."""
        columns = [self._columns[subset] for subset in subsets]
        self.found.squares[:, layer, columns] = _squared_distances(states)
        if self._value and self.found.log_odds is not None:
            self.found.log_odds[layer, columns] = self._value(states)

    def add_heads(self, layer: int, tree: Tree) -> None:
        columns = [self._columns[subset] for subset in tree.subsets]
        self.found.head_gaps[:, layer - 1][..., columns] = list(map(_cosine_distances, tree.heads))


def _sweeps(game: Game, nodes: int, width: int) -> Iterator[list[Chunk]]:
    """The chunks, in groups whose residual streams can be held between layers together."""
    remaining = chunks(game, nodes)
    while sweep := list(islice(remaining, max(int(_HELD_BYTES / (4 * width * nodes)), 1))):
        yield sweep


def _by_tree(
    network: Any, game: Game, nodes: int, value: AnswerValue | None, hooks: Hooks | None
) -> Work[Measurement]:
    """Run the tree. Unless the architecture is known to take it, a plain pass checks each layer."""
    whole = [game.masked(game.whole)]
    expected = None if is_llama(network) else plain_states(network, whole, hooks=hooks)[0, :, 0]
    record = _Recorder(network, game, network.config.get_text_config().num_attention_heads, value)
    done, total = 0, (len(blocks(network)) + 1) * max(len(game.subsets) - 2, 1)
    for sweep in _sweeps(game, nodes, record.found.width):
        passes = [TreePass(network, Tree(chunk, network.device), hooks) for chunk in sweep]
        for layer, block in enumerate([None, *blocks(network)]):
            for run in passes:
                if block is not None:
                    run.advance(block)
                    record.add_heads(layer, run.tree)
                states = run.states
                if expected is not None and not _close(states[1], expected[layer]):
                    raise NoTreeError
                record.add_states(layer, run.tree.subsets, states)
                done, run.tree.heads = done + len(states) - 2, []
                yield Progress(record.text, done / total, record.found)
    return record.found


def plain_batches(game: Game, subsets: Sequence[int], nodes: int = CHUNK_NODES) -> list[list[int]]:
    """`subsets` in batches small enough to keep every layer's states of."""
    size = max(nodes // len(game.tokens) // 4, 1)
    return [list(subsets[first : first + size]) for first in range(0, len(subsets), size)]


def _by_plain_passes(
    network: Any, game: Game, nodes: int, value: AnswerValue | None, hooks: Hooks | None
) -> Work[Measurement]:
    def last_states(subsets: list[int]) -> Float[Tensor, "prompt layer width"]:
        return plain_states(network, list(map(game.masked, subsets)), hooks=hooks)[:, :, 0]

    record, ends = _Recorder(network, game, 0, value), last_states([0, game.whole])
    batches = plain_batches(game, game.subsets[1:-1], nodes)
    for done, subsets in enumerate(batches or [[]]):
        yield Progress(record.text, done / max(len(batches), 1))
        states = torch.cat([ends, last_states(subsets)]) if subsets else ends
        for layer in range(states.shape[1]):
            record.add_states(layer, [0, game.whole, *subsets], states[:, layer])
    return record.found


def _chunk_nodes(network: Any) -> int:
    """How many tree nodes to run at once: what suits a CPU's cache, or half a GPU's free memory."""
    if network.device.type == "cpu":
        return CHUNK_NODES
    a_node = 4 * _FLOATS_A_NODE * network.config.get_text_config().hidden_size
    return min(max(int(free_bytes(network.device) / 2 / a_node), 1), _MOST_GPU_NODES)


def _out_of_memory(error: Exception) -> bool:
    return "out of memory" in str(error)  # On MPS it is a plain RuntimeError.


def measure(
    network: Any,
    game: Game,
    tree: bool = True,
    nodes: int = 0,
    value: AnswerValue | None = None,
    hooks: Hooks | None = None,
) -> Work[Measurement]:
    """Run every masked prompt, in chunks of `nodes` tokens that halve when memory runs out.

    Raises NoTreeError if the model cannot take the tree. It can then be run with `tree=False`.
    """
    if tree and not may_take_tree(network):
        raise NoTreeError
    nodes = nodes or _chunk_nodes(network)
    while nodes:
        try:
            return (
                yield from (_by_tree if tree else _by_plain_passes)(
                    network, game, nodes, value, hooks
                )
            )
        except (TypeError, ValueError, RuntimeError, LookupError) as error:
            if not _out_of_memory(error):
                if tree and not is_llama(network):
                    raise TreeFailedError from error
                raise
        nodes //= 2
    raise ModelError("There is too little free memory for even one prompt. Choose a smaller model.")


def takes_tree(network: Any, game: Game) -> bool:
    """Whether the tree gives what a plain pass does, tried on the empty and the whole prompt alone."""
    if is_llama(network):
        return may_take_tree(network)
    try:
        finish(measure(network, replace(game, sample=(0, game.whole))))
    except NoTreeError:
        return False
    return True


def masked_run(
    network: Any,
    game: Game,
    subset: int,
    value: AnswerValue | None = None,
    hooks: Hooks | None = None,
) -> MaskedRun:
    """Run one masked prompt in a plain pass, beside the empty and the whole prompt."""
    prompts = [game.masked(present) for present in (0, game.whole, subset)]
    states = plain_states(network, prompts, slice(None), hooks)
    log_odds = value(states[2, :, -1]) if value else None
    return MaskedRun(subset, _squared_distances(states)[..., [2, 1]], log_odds)
