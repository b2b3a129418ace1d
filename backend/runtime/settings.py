"""What the operator of a host decides: read from `cutaway.toml`, or `$CUTAWAY_SETTINGS`."""

import os
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

from .errors import InputError
from .records import from_fields


@dataclass(frozen=True)
class Settings:
    models: tuple[str, ...] = ()
    """Language models to offer beside the built-in ones, by hub name or folder."""
    adapters: tuple[str, ...] = ()
    """LoRA adapters to offer on the focality page, by hub name or folder."""
    device: Literal["auto", "cuda", "mps", "cpu"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The type of every language model's weights. By default float32, or 16 bits where that does
    not fit."""
    memory_gb: float | None = None
    """The memory that the app may use. By default, all that the host or container has."""
    cache_folder: Path = field(default_factory=lambda: user_cache_path("cutaway"))
    cache_memory_mb: float = 64
    cache_disk_mb: float = 512
    focality_seconds: float = 120
    """The longest analysis allowed, as estimated from tree nodes × parameters."""
    waiting_jobs: int = 32
    waiting_jobs_per_visitor: int = 3


@cache
def settings() -> Settings:
    """This process's settings. `$CUTAWAY_MODELS` adds models; `$CUTAWAY_CACHE` moves the cache."""
    named = os.environ.get("CUTAWAY_SETTINGS")
    path = Path(named or "cutaway.toml")
    try:
        text = path.read_text(encoding="utf-8-sig") if named or path.exists() else ""
        chosen = from_fields(Settings, tomllib.loads(text))
    except (OSError, ValueError, InputError) as error:
        raise InputError(f"The settings file {path} cannot be used: {error}") from error
    added = os.environ.get("CUTAWAY_MODELS", "").splitlines()
    cache_folder = Path(os.environ.get("CUTAWAY_CACHE", chosen.cache_folder))
    return replace(chosen, models=(*chosen.models, *added), cache_folder=cache_folder)
