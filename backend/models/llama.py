"""A Llama block on a tree of prompts, with the arithmetic of transformers' own and less memory traffic.

The residual stream is updated in place, the products use this processor's faster kernels, and the
last block finishes only the leaves.
"""

from typing import Any, Protocol

import torch
from jaxtyping import Float
from torch import Tensor, nn

from .kernels import kernels_for

_BARE_BLOCK = {
    "": "LlamaDecoderLayer",
    "self_attn": "LlamaAttention",
    "mlp": "LlamaMLP",
    "mlp.act_fn": "SiLUActivation",
    **{f"self_attn.{name}_proj": "Linear" for name in "qkvo"},
    **{f"mlp.{name}_proj": "Linear" for name in ("gate", "up", "down")},
    **{f"{name}_layernorm": "LlamaRMSNorm" for name in ("input", "post_attention")},
}

Resid = Float[Tensor, "node width"]
Rotation = tuple[Float[Tensor, "1 node head_width"], Float[Tensor, "1 node head_width"]]
"""The cosines and sines of the nodes' positions."""


class Tree(Protocol):
    """Tokens laid out in any order, with the attention that says which of them each one reads."""

    leaves: Tensor
    """The nodes whose final states are wanted."""

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Each node's attention output over its ancestors. All are [node, head, head_width]."""


def _is_bare(block: Any) -> bool:
    parts = {name: type(part).__name__ for name, part in block.named_modules()}
    linears = (part for part in block.modules() if type(part) is nn.Linear)
    return parts == _BARE_BLOCK and all(part.bias is None for part in linears)


def is_llama(network: Any) -> bool:
    """Whether every block is Llama's own, with no bias, quantisation or adapter."""
    if network.config.model_type != "llama":
        return False
    return all(map(_is_bare, network.get_decoder().layers))


def _rms_norm(norm: Any, resid: Resid) -> Resid:
    lengths = torch.linalg.vector_norm(resid, dim=-1, keepdim=True)
    scale = (lengths**2 / resid.shape[-1] + norm.variance_epsilon).rsqrt()
    return (resid * scale).mul_(norm.weight)


def _apply_rotary(heads: Float[Tensor, "node head head_width"], rotation: Rotation) -> Tensor:
    cos, sin = (part[0, :, None] for part in rotation)
    turned = heads * cos
    (x, y), (new_x, new_y), (sin, _) = (part.chunk(2, -1) for part in (heads, turned, sin))
    new_x.addcmul_(y, sin, value=-1)
    new_y.addcmul_(x, sin)
    return turned


def _attention(
    attention: Any, normed: Resid, rotation: Rotation, tree: Tree
) -> Float[Tensor, "node heads"]:
    query, key, value = (
        kernels_for(normed).linear(normed, projection.weight).unflatten(1, (-1, attention.head_dim))
        for projection in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    query, key = _apply_rotary(query, rotation), _apply_rotary(key, rotation)
    return tree.attend(query, key, value, attention.scaling).flatten(1)


def _add_outputs(block: Any, resid: Resid, attended: Float[Tensor, "node heads"]) -> Resid:
    kernels, mlp = kernels_for(resid), block.mlp
    kernels.add_linear(resid, attended, block.self_attn.o_proj.weight)
    normed = _rms_norm(block.post_attention_layernorm, resid)
    kernels.add_mlp(resid, normed, mlp.gate_proj.weight, mlp.up_proj.weight, mlp.down_proj.weight)
    return resid


def advance(block: Any, resid: Resid, rotation: Rotation, tree: Tree, last: bool) -> None:
    """Add what `block` writes to `resid`, in place. The `last` block writes only to the leaves."""
    attended = _attention(block.self_attn, _rms_norm(block.input_layernorm, resid), rotation, tree)
    if last:
        resid[tree.leaves] = _add_outputs(block, resid[tree.leaves], attended[tree.leaves])
    else:
        _add_outputs(block, resid, attended)
