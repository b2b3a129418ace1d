"""Computing in float32 with a model whose weights are kept in 16 bits."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import nn


def _cast(dtype: torch.dtype, module: nn.Module, *_: object) -> None:
    for weight in module.parameters(recurse=False):
        weight.data = weight.data.to(dtype)


@contextmanager
def in_float32(network: nn.Module) -> Iterator[None]:
    """Each module's weights are widened just while it runs. Narrowing them again loses nothing."""
    stored = next(network.parameters()).dtype
    with ExitStack() as hooks:
        for module in network.modules() if stored != torch.float32 else ():
            hooks.enter_context(module.register_forward_pre_hook(partial(_cast, torch.float32)))
            hooks.enter_context(
                module.register_forward_hook(partial(_cast, stored), always_call=True)
            )
        yield
