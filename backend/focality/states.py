"""Reading the residual stream of an ordinary transformers model, before its final norm."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ..models.precision import in_float32
from ..runtime.errors import ModelError
from . import llama
from .tree import TREE_ATTENTION, Tree


def blocks(network: Any) -> nn.ModuleList:
    depth = network.config.get_text_config().num_hidden_layers
    for module in network.base_model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise ModelError(f"{type(network).__name__} has no list of layers whose outputs can be read.")


def _resid(given: Any) -> Tensor:
    return given[0] if isinstance(given, tuple) else given


@contextmanager
def _attending(network: Any, implementation: str) -> Iterator[None]:
    usual, network.config._attn_implementation = network.config._attn_implementation, implementation
    try:
        yield
    finally:
        network.config._attn_implementation = usual


@torch.inference_mode()
def plain_states(
    network: Any, prompts: list[list[int]], positions: slice = slice(-1, None)
) -> Float[Tensor, "prompt layer position width"]:
    """Hooks read the blocks, because `hidden_states` puts only the last through the final norm."""
    layers, stack = [], blocks(network)

    def keep(given: Any) -> None:
        layers.append(_resid(given)[:, positions].clone())

    with in_float32(network), ExitStack() as hooks:
        hooks.enter_context(stack[0].register_forward_pre_hook(lambda _, given: keep(given)))
        for block in stack:
            hooks.enter_context(block.register_forward_hook(lambda _, __, output: keep(output)))
        network(torch.tensor(prompts, device=network.device), use_cache=False, logits_to_keep=1)
    return torch.stack(layers, dim=1)


@torch.inference_mode()
def attention_patterns(network: Any, ids: list[int], block: int) -> Float[Tensor, "head to from"]:
    with in_float32(network), _attending(network, "eager"):
        given = torch.tensor([ids], device=network.device)
        return network(given, output_attentions=True, logits_to_keep=1).attentions[block][0]


class _Entered(Exception):
    """Stops a forward pass at its first block, with that block's arguments."""


class TreePass:
    """A tree on its way through the model, one block at a time."""

    @torch.inference_mode()
    def __init__(self, network: Any, tree: Tree) -> None:
        def stop(_: nn.Module, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
            raise _Entered(arguments, options)

        self.network = network
        self.tree = tree
        self._llama = llama.is_llama(network)
        positions = tree.depths[None, : len(tree.ids)]
        with (
            in_float32(network),
            _attending(network, TREE_ATTENTION),
            blocks(network)[0].register_forward_pre_hook(stop, with_kwargs=True),
        ):
            try:
                network.base_model(tree.ids[None], position_ids=positions, use_cache=False)
            except _Entered as entered:
                (self._resid, *self._arguments), self._options = entered.args

    @torch.inference_mode()
    def advance(self, block: nn.Module) -> None:
        if self._llama:
            rotation = self._options["position_embeddings"]
            last = block is blocks(self.network)[-1]
            llama.advance(block, self._resid[0], rotation, self.tree, last)
            return
        with in_float32(block), _attending(self.network, TREE_ATTENTION):
            output = block(self._resid, *self._arguments, **self._options, tree=self.tree)
        self._resid = _resid(output)

    @property
    def states(self) -> Float[Tensor, "prompt width"]:
        return self._resid[0, self.tree.leaves]
