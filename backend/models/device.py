"""Where models run. Torch is imported late, so that pages can open without it."""

import os
import platform
import shutil
from functools import cache
from typing import TYPE_CHECKING

from ..runtime.errors import InputError
from ..runtime.settings import settings
from .host import usable_cores

if TYPE_CHECKING:
    import torch


@cache
def _follow_cpu_quota() -> None:
    """Torch starts a thread for each of the host's cores, and a container then throttles them all."""
    import torch

    if "OMP_NUM_THREADS" not in os.environ and torch.get_num_threads() > usable_cores():
        torch.set_num_threads(usable_cores())


def best_device() -> "torch.device":
    """The device that the settings choose, or else CUDA, MPS or the CPU, in that order."""
    import torch

    _follow_cpu_quota()
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    chosen = settings().device
    if chosen == "auto":
        return torch.device(next(name for name, found in available.items() if found))
    if not available[chosen]:
        raise InputError(f"The settings ask for {chosen}, which PyTorch cannot use here.")
    return torch.device(chosen)


def free_bytes(device: "torch.device") -> float:
    """Free memory on a GPU, in bytes."""
    import torch

    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + idle


def usable_bytes(device: "torch.device") -> float:
    """The memory of a GPU that no other process holds, in bytes."""
    import torch

    if device.type == "mps":
        return torch.mps.recommended_max_memory()
    return free_bytes(device) + torch.cuda.memory_allocated(device)


def gpu_expected() -> bool:
    """Guess without torch whether models will run on a GPU, so that limits are checked at once."""
    if settings().device != "auto":
        return settings().device != "cpu"
    apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return apple_silicon or bool(shutil.which("nvidia-smi"))


def unused_gpu_warning(device: str) -> str | None:
    """A message for the page if models ran on the CPU of a host that has an NVIDIA driver."""
    if device == "cpu" and settings().device == "auto" and shutil.which("nvidia-smi"):
        return (
            "This host has an NVIDIA driver, but PyTorch sees no GPU, so models run on the CPU. "
            "Install a CUDA build of PyTorch to use it."
        )
    return None
