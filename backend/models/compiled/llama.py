"""A transformers Llama behind the compiled step. It reads the network's own weights, with no copy."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ...runtime.records import Array
from ..llama import is_llama
from ..stock import is_stock
from .step import forward
from .tiles import LANES, UNITS

_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")
"""Kinds of rotary embedding whose angles do not change with the text's length."""
_one_at_a_time = threading.Lock()
"""Without OpenMP, Numba's threads abort the process if two callers use them at once."""


def can_compile(network: Any) -> bool:
    """Whether `network` is an unaltered Llama on a CPU, of shapes and a type that the tiles take."""
    if not (network.device.type == "cpu" and is_llama(network) and is_stock(network)):
        return False
    head, linears = network.lm_head, [m for m in network.modules() if type(m) is nn.Linear]
    return (
        network.dtype in (torch.float32, torch.bfloat16)
        and network.model.rotary_emb.rope_type in _FIXED_ROTATIONS
        and head in linears
        and head.bias is None
        and all(m.weight.dtype == network.dtype and m.weight.is_contiguous() for m in linears)
        and not any(m.in_features % LANES or m.out_features % UNITS for m in linears)
    )


@dataclass(eq=False)
class Text:
    """What the model keeps of one text, between its tokens."""

    cache: Array
    """[layer, keys or values, position, head × channel]. Memory is taken as it is filled."""
    rotation: Array
    """[position, cosine or sine, channel]."""
    length: int = 0


def _matrices(block: Any) -> list[Tensor]:
    parts = [getattr(block.self_attn, f"{name}_proj") for name in "qkvo"]
    parts += [getattr(block.mlp, f"{name}_proj") for name in ("gate", "up", "down")]
    return [part.weight.detach() for part in parts]


def _follow_torch_threads() -> None:
    """Starting Numba's threads resets OpenMP's count, which torch shares, so it is put back."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)


class CompiledLlama:
    """Reads new tokens of many texts in one pass. Each gets, bit for bit, what it would get alone."""

    def __init__(self, network: Any) -> None:
        decoder = network.model
        self._embed, self._rotary = decoder.embed_tokens, decoder.rotary_emb
        self._epsilon = float(decoder.norm.variance_epsilon)
        self._weights = [_matrices(block) for block in decoder.layers]
        self._matrices = np.array([[(w.data_ptr(), len(w)) for w in ws] for ws in self._weights])
        norms = [n for b in decoder.layers for n in (b.input_layernorm, b.post_attention_layernorm)]
        self._gains = (
            torch.stack([n.weight.detach() for n in (*norms, decoder.norm)]).float().numpy()
        )
        head = network.lm_head.weight.detach()
        self._unembedding = (
            head if head.dtype == torch.float32 else head.view(torch.uint16)
        ).numpy()

    def new_text(self, capacity: int) -> Text:
        """An empty text with room for `capacity` tokens."""
        cos_and_sin = self._rotary(torch.empty(0), torch.arange(capacity)[None])
        shape = len(self._weights), 2, capacity, len(self._weights[0][1])
        return Text(np.empty(shape, np.float32), torch.stack(cos_and_sin, dim=2)[0].numpy())

    @torch.inference_mode()
    def read(
        self, texts: Sequence[Text], tokens: Sequence[Sequence[int]]
    ) -> tuple[Sequence[Float[Tensor, "token layer width"]], Float[Tensor, "text vocabulary"]]:
        """Append `tokens` to each text. Gives their hidden states, and the logits after the last."""
        counts = [len(ids) for ids in tokens]
        rows = [
            (text, text.length + at)
            for text, count in zip(texts, counts, strict=True)
            for at in range(count)
        ]
        # A position past a text's room fails here, before the compiled step could write beyond it.
        rotation = np.stack([text.rotation[at] for text, at in rows])
        places = np.array([(text.cache.ctypes.data, len(text.rotation), at) for text, at in rows])
        states = torch.empty(len(self._weights) + 1, len(rows), self._gains.shape[1])
        states[0] = self._embed(torch.tensor([token for ids in tokens for token in ids]))
        given = states.numpy(), places, rotation, np.cumsum(counts) - 1
        with _one_at_a_time:
            _follow_torch_threads()
            logits = forward(*given, self._matrices, self._gains, self._unembedding, self._epsilon)
        for text, count in zip(texts, counts, strict=True):
            text.length += count
        return states.transpose(0, 1).split(counts), torch.from_numpy(logits)
