"""Trained modules on disk, as safetensors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from ..runtime.paths import unwritable
from ..runtime.records import unreadable


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a place to write, which then becomes `path`. An interruption leaves no half checkpoint."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path.with_suffix(".part")
        path.with_suffix(".part").replace(path)
    except (OSError, SafetensorError) as error:
        raise unwritable(path, error) from error


def save_weights(module: nn.Module, path: Path) -> None:
    """Write `module`'s state to a safetensors file, and make its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: value.contiguous() for name, value in module.state_dict().items()}, path)


def load_weights(module: nn.Module, path: Path, rebuild: str) -> None:
    """Read `module`'s state from `path`, and freeze it. `rebuild` is the command that writes the file."""
    try:
        module.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise unreadable(path, error, rebuild) from error
    module.eval().requires_grad_(False)
