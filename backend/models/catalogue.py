"""The language models on offer, and which of them fit this host."""

import os
import re
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

from ..runtime.errors import InputError
from ..runtime.settings import settings
from .host import usable_memory
from .stamps import weight_stamps
from .wrapped import is_wrapped

APP_BYTES = 1.4e9
"""What the app needs beside the language models' weights."""
ALWAYS_FLOAT32 = 1e9
"""Bytes. Halving a smaller model would save too little to be worth its rounding."""
_OFFERED_HALVED = 1e9
"""Parameters. A model this large is offered even where it fits only in 16 bits."""


@dataclass(frozen=True)
class ModelSpec:
    """Which language model to load: its name, its revision and any adapter. It holds no weights."""

    name: str
    """A folder or a hub name. A hub name may end in a branch, tag or commit, as in `name@step1000`."""
    revision: str | None = None
    parameters: float = 0
    """Zero where it is not known before the download."""
    adapter: str = ""
    """A LoRA adapter to apply, by hub name or folder."""
    download_bytes: float = 0
    """Zero where it is not known before the download."""

    def __post_init__(self) -> None:
        if self.repository != self.name:
            object.__setattr__(self, "revision", self.name.partition("@")[2])

    @property
    def repository(self) -> str:
        """The name without its revision."""
        return self.name if os.path.isdir(self.name) else self.name.partition("@")[0]

    @property
    def pinned(self) -> bool:
        """Whether the revision is a commit, whose files can never change."""
        return bool(re.fullmatch("[0-9a-f]{40}", self.revision or ""))

    @property
    def label(self) -> str:
        """A short name for people. It keeps the revision, which tells checkpoints apart."""
        short = Path(self.repository).name + self.name.removeprefix(self.repository)
        return f"{short} + {ModelSpec(self.adapter).label}" if self.adapter else short

    def local_folder(self, marker: str = "config.json") -> Path | None:
        """Where its files are on this machine, if the one called `marker` is. Makes no request."""
        if os.path.isdir(self.name):
            return Path(self.name)
        from huggingface_hub import try_to_load_from_cache

        try:
            found = try_to_load_from_cache(self.repository, marker, revision=self.revision)
        except (OSError, ValueError):  # It is no hub name, which a download will report.
            return None
        return Path(found).parent if isinstance(found, str) else None

    @property
    def identity(self) -> str:
        """Changes whenever the weights or their precision may have, so it can key a cache."""
        if is_wrapped(self.name):
            return f"{self.name} {uuid.uuid4()}"  # Its owner may have changed it at any moment.
        folders = (
            None if self.pinned else self.local_folder(),
            ModelSpec(self.adapter).local_folder("adapter_config.json") if self.adapter else None,
        )
        stamps = [weight_stamps(folder) for folder in folders if folder]
        chosen = () if settings().precision == "auto" else (settings().precision,)
        return ascii((self.name, self.revision, self.adapter, stamps, *chosen))


def _pinned(name: str, revision: str, parameters: float, download_bytes: float) -> ModelSpec:
    return ModelSpec(name, revision, parameters, download_bytes=download_bytes)


_SMOL = "HuggingFaceTB/SmolLM2"
BUILT_IN = (
    _pinned(f"{_SMOL}-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", 135e6, 272e6),
    _pinned(f"{_SMOL}-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", 362e6, 727e6),
    _pinned("openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e", 124e6, 551e6),
    _pinned("EleutherAI/pythia-160m", "50f5173d932e8e61f858120bcb800b97af589f46", 162e6, 377e6),
    _pinned(f"{_SMOL}-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", 1.71e9, 3.43e9),
)
LORA_MODEL = _pinned(
    "EleutherAI/pythia-70m", "a39f36b100fe8a5377810d56c3f4789b9c53ac42", 70e6, 168e6
)
"""Small enough to train on two cores. It is not offered to visitors."""
DEFAULT_MODEL = BUILT_IN[0].name


def model_spec(name: str, adapter: str = "") -> ModelSpec:
    """A built-in model by its full or short name, or else any hub name or folder.

    `pythia-160m@step1000` is that model at another revision.
    """
    asked = ModelSpec(os.path.expanduser(name), adapter=os.path.expanduser(adapter))
    if asked.revision == "":
        raise InputError(f"{name[:80]} has no revision after its @. Give a branch, tag or commit.")
    for known in (*BUILT_IN, LORA_MODEL):
        if asked.repository.lower() in (known.name.lower(), known.label.lower()):
            full = known.name + asked.name.removeprefix(asked.repository)
            return replace(known, name=full, adapter=asked.adapter)
    return asked


def located(name: str) -> str:
    """The absolute path if `name` is a folder, and else `name`. A Ray worker has its own working folder."""
    return str(Path(name).absolute()) if os.path.isdir(name) else name


def weight_budget() -> float:
    """The bytes that loaded language models may take together."""
    if chosen := settings().memory_gb:
        return chosen * 1e9 - APP_BYTES
    return usable_memory() - APP_BYTES


@dataclass(frozen=True)
class Needs:
    """What a built-in model asks of this host."""

    download_bytes: float
    memory_bytes: float
    """For its weights at `bits` and for the app around them."""
    bits: int
    """32, or 16 where the settings ask for that or float32 does not fit."""
    too_small: bool
    """Whether this host has less than `memory_bytes`."""


def needs(name: str) -> Needs:
    """A built-in model's download and memory. Needs neither torch nor the network."""
    spec, precision, budget = model_spec(name), settings().precision, weight_budget()
    halved = spec.parameters >= _OFFERED_HALVED and 4 * spec.parameters > budget
    bits = 16 if precision == "bfloat16" or (precision == "auto" and halved) else 32
    weights = spec.parameters * bits / 8
    return Needs(spec.download_bytes, weights + APP_BYTES, bits, weights > budget)


def offered_models() -> list[str]:
    """The models that visitors may choose: the built-in ones that fit, and the operator's own."""
    fitting = [s.name for s in BUILT_IN[1:] if not needs(s.name).too_small]
    added = [model_spec(name).name for name in settings().models]
    return list(dict.fromkeys([DEFAULT_MODEL, *fitting, *added]))
