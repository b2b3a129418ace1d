"""The last token's state after every layer, for every masked prompt.

The prompts form a prefix tree. Each chunk of it runs as one sequence, with a mask that shows a
node only its ancestors and with true position ids, so shared prefixes are computed once a chunk.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ..runtime.errors import ModelError
from .masking import Game

CHUNK_NODES = 320
"""A chunk holds one whole prompt and about this many more nodes."""

States = Float[Tensor, "prompt layer width"]


@dataclass
class Chunk:
    subsets: list[int] = field(default_factory=list)
    leaves: list[int] = field(default_factory=list)
    """The node that ends each subset's prompt."""
    nodes: dict[tuple[int, int], int] = field(default_factory=dict)
    """(parent, token id) → node, parents first. The root's parent is -1."""

    def add(self, subset: int, ids: list[int]) -> None:
        node = -1
        for token in ids:
            node = self.nodes.setdefault((node, token), len(self.nodes))
        self.subsets.append(subset)
        self.leaves.append(node)


def chunks(game: Game, most_nodes: int = CHUNK_NODES) -> Iterator[Chunk]:
    """Subsets in depth-first order, which is counting with the first variable as the top bit."""
    chunk = Chunk()
    for count in range(game.whole + 1):
        subset = int(f"{count:0{game.variables}b}"[::-1], 2)
        chunk.add(subset, game.masked(subset))
        if len(chunk.nodes) >= len(game.tokens) + most_nodes or subset == game.whole:
            yield chunk
            chunk = Chunk()


def _blocks(network: Any) -> nn.ModuleList:
    depth = network.config.num_hidden_layers
    for module in network.base_model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise ModelError(f"{type(network).__name__} has no list of layers whose outputs can be read.")


@torch.inference_mode()
def _run(network: Any, ids: list[int], read_at: list[int], **inputs: Tensor) -> States:
    """Hooks read the blocks, because `hidden_states` puts only the last through the final norm."""
    layers = []

    def keep(resid: Any) -> None:
        layers.append((resid[0] if isinstance(resid, tuple) else resid)[0, read_at].cpu())

    blocks = _blocks(network)
    with ExitStack() as hooks:
        hooks.enter_context(blocks[0].register_forward_pre_hook(lambda _, given: keep(given)))
        for block in blocks:
            hooks.enter_context(block.register_forward_hook(lambda _, __, output: keep(output)))
        inputs = {name: value.to(network.device) for name, value in inputs.items()}
        network.base_model(torch.tensor([ids], device=network.device), use_cache=False, **inputs)
    return torch.stack(layers, dim=1)


def plain_states(network: Any, ids: list[int]) -> States:
    return _run(network, ids, [len(ids) - 1])


def tree_states(network: Any, chunk: Chunk) -> States:
    sees = torch.eye(len(chunk.nodes), dtype=torch.bool)
    for (parent, _), node in chunk.nodes.items():
        if parent >= 0:
            sees[node] |= sees[parent]
    bias = torch.where(sees, 0.0, torch.finfo(torch.float32).min)
    ids = [token for _, token in chunk.nodes]
    return _run(
        network,
        ids,
        chunk.leaves,
        attention_mask=bias[None, None],
        position_ids=sees.sum(1)[None] - 1,
    )


def takes_tree(network: Any, game: Game) -> bool:
    """Whether the tree gives what a plain pass does. Sliding windows and ALiBi, say, do not."""
    trial = Chunk()
    for subset in (0, game.whole):
        trial.add(subset, game.masked(subset))
    plain = plain_states(network, game.masked(game.whole))[0]
    try:
        branched = tree_states(network, trial)[1]
    except (TypeError, ValueError, RuntimeError, IndexError):
        return False
    return bool(((branched - plain).norm(dim=1) <= 1e-3 * plain.norm(dim=1)).all())
