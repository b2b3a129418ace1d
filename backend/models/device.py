"""Where models run. Torch is imported late, so that pages can open without it."""

import platform
import shutil
from typing import TYPE_CHECKING

from ..runtime.errors import InputError
from ..runtime.settings import settings

if TYPE_CHECKING:
    import torch


def best_device() -> "torch.device":
    import torch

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
    """On a GPU."""
    import torch

    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + idle


def gpu_expected() -> bool:
    """A guess that needs no torch, for limits that must be checked at once."""
    if settings().device != "auto":
        return settings().device != "cpu"
    apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return apple_silicon or bool(shutil.which("nvidia-smi"))


def unused_gpu_warning(device: str) -> str | None:
    if device == "cpu" and settings().device == "auto" and shutil.which("nvidia-smi"):
        return (
            "This host has an NVIDIA driver, but PyTorch sees no GPU, so models run on the CPU. "
            "Install a CUDA build of PyTorch to use it."
        )
    return None
