"""Large float32 matrix products, by whichever library is faster on this processor.

PyTorch's usual BLAS leaves some processors' widest instructions unused, where oneDNN uses them. On
others the two are level. So they are timed once, and the choice is kept in the cache.
"""

import time
from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ..runtime.cache import cache_key, results
from .host import processor_name

Rows = Float[Tensor, "token channel"]

_CPU_TILE = 512
"""How many of the MLP's neurons BLAS takes at once, so that they stay in the processor's cache."""
_WORTH_CHOOSING = 2**15
"""In tokens × width. Smaller products are too quick to gain, and never wait for the timing."""
_CLEAR_GAIN = 1.1
_TRIAL_SHAPE, _TRIALS = (512, 576, 1536), 4


class Blas:
    """PyTorch's own products, on any device. Weights kept in 16 bits are widened as they are used."""

    name = "BLAS"

    def linear(self, rows: Rows, weight: Tensor) -> Rows:
        return F.linear(rows, weight.float())

    def add_linear(self, resid: Rows, rows: Rows, weight: Tensor) -> None:
        resid.addmm_(rows, weight.float().T)

    def add_mlp(self, resid: Rows, rows: Rows, gate: Tensor, up: Tensor, down: Tensor) -> None:
        """Add a SwiGLU MLP's output for `rows` to `resid`."""
        tile = _CPU_TILE if resid.is_cpu else len(gate)
        for gates, ups, downs in zip(
            gate.split(tile), up.split(tile), down.split(tile, 1), strict=True
        ):
            opened = F.silu(self.linear(rows, gates), inplace=True)
            self.add_linear(resid, opened.mul_(self.linear(rows, ups)), downs)


class OneDnn(Blas):
    """oneDNN's products. A matrix is packed just before its product, so no second copy is held."""

    name = "oneDNN"

    def linear(self, rows: Rows, weight: Tensor, activation: str = "none") -> Rows:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().float(), len(rows))
        return torch.ops.mkldnn._linear_pointwise(rows, packed, None, activation, [], "")

    def add_linear(self, resid: Rows, rows: Rows, weight: Tensor) -> None:
        resid += self.linear(rows, weight)

    def add_mlp(self, resid: Rows, rows: Rows, gate: Tensor, up: Tensor, down: Tensor) -> None:
        self.add_linear(resid, self.linear(rows, gate, "swish").mul_(self.linear(rows, up)), down)


@dataclass(frozen=True)
class _Choice:
    one_dnn: bool


@torch.inference_mode()
def _timed_choice() -> _Choice:
    """The best of a few turns each, so that a busy moment does not decide it."""
    tokens, width, neurons = _TRIAL_SHAPE
    rows, weight = torch.ones(tokens, width, device="cpu"), torch.ones(neurons, width, device="cpu")
    down = weight.view(width, neurons)

    def seconds(kernels: Blas) -> float:
        began = time.perf_counter()
        kernels.add_mlp(rows.clone(), rows, weight, weight, down)
        return time.perf_counter() - began

    turns = [(seconds(Blas()), seconds(OneDnn())) for _ in range(_TRIALS)]
    blas, one_dnn = map(min, zip(*turns, strict=True))
    return _Choice(blas > _CLEAR_GAIN * one_dnn)


@cache
def fastest_on_cpu(threads: int) -> Blas:
    """The kernels that were faster here with so many `threads`, timed now unless that is remembered."""
    if not torch.backends.mkldnn.is_available():
        return Blas()
    key = cache_key("kernels", processor_name(), threads)
    if not (choice := results().get(_Choice, key)):
        results().put(key, choice := _timed_choice())
    return OneDnn() if choice.one_dnn else Blas()


def kernels_for(rows: Rows) -> Blas:
    large = rows.is_cpu and rows.numel() >= _WORTH_CHOOSING and rows.shape[-1] >= 256
    return fastest_on_cpu(torch.get_num_threads()) if large else Blas()
