"""Computing in more bits than a model's weights or states are kept in."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

_HALVES = (torch.float16, torch.bfloat16)


def float64_device(device: torch.device) -> torch.device:
    """Where float64 work on this device's tensors is done: on the device, unless that is MPS."""
    return torch.device("cpu") if device.type == "mps" else device


def in_float64(tensor: Tensor) -> Tensor:
    return tensor.to(float64_device(tensor.device)).double()


def _narrow_weights(module: nn.Module) -> list[tuple[nn.Parameter, Tensor]]:
    """The 16-bit weights that `module` reads itself, each with its stored data."""
    lists = (c for c in module.children() if isinstance(c, nn.ParameterDict | nn.ParameterList))
    weights = [*module.parameters(recurse=False), *(w for held in lists for w in held.parameters())]
    return [(weight, weight.data) for weight in weights if weight.dtype in _HALVES]


def _widen(weights: list[tuple[nn.Parameter, Tensor]], *_: object) -> None:
    for weight, stored in weights:
        with torch.inference_mode(False):
            weight.data = stored.float()


def _restore(weights: list[tuple[nn.Parameter, Tensor]], *_: object) -> None:
    for weight, stored in weights:
        weight.data = stored


@contextmanager
def in_float32(network: nn.Module) -> Iterator[None]:
    """Widen each module's weights just while it runs, and then put the very same tensors back."""
    with ExitStack() as hooks:
        for module in network.modules():
            if weights := _narrow_weights(module):
                widen, restore = partial(_widen, weights), partial(_restore, weights)
                hooks.callback(restore)  # Torch calls no hook after a KeyboardInterrupt.
                hooks.enter_context(module.register_forward_pre_hook(widen, prepend=True))
                hooks.enter_context(module.register_forward_hook(restore, always_call=True))
        yield
