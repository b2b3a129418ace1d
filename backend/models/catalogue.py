"""The language models on offer, and which of them fit this host."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from ..runtime.settings import settings

APP_BYTES = 1.4e9
"""What the app needs beside the language models' weights."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class ModelSpec:
    name: str
    """A hub name or a folder."""
    revision: str | None = None
    parameters: float = 0
    """Zero where it is not known before the download."""
    adapter: str = ""
    """A LoRA adapter to merge in, by hub name or folder."""

    @property
    def label(self) -> str:
        return " + ".join(Path(part).name for part in (self.name, self.adapter) if part)

    @property
    def identity(self) -> str:
        """Changes whenever the weights may have, so it can key a cache."""
        stamps = [weight_stamps(Path(part)) for part in (self.name, self.adapter) if part]
        return ascii((self.name, self.revision, self.adapter, stamps))


def weight_stamps(folder: Path) -> list[tuple[str, int]]:
    paths = sorted(folder.glob("*.safetensors"))
    return [(str(path.resolve()), path.stat().st_mtime_ns) for path in paths]


BUILT_IN = (
    ModelSpec(
        "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", 135e6
    ),
    ModelSpec(
        "HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", 362e6
    ),
    ModelSpec("openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e", 124e6),
    ModelSpec("EleutherAI/pythia-160m", "50f5173d932e8e61f858120bcb800b97af589f46", 162e6),
)
LORA_MODEL = ModelSpec("EleutherAI/pythia-70m", "a39f36b100fe8a5377810d56c3f4789b9c53ac42", 70e6)
"""Small enough to train on two cores. It is not offered to visitors."""
DEFAULT_MODEL = BUILT_IN[0].name


def model_spec(name: str, adapter: str = "") -> ModelSpec:
    """A built-in model by its full or short name, or else any hub name or folder."""
    known = (
        s for s in (*BUILT_IN, LORA_MODEL) if name.lower() in (s.name.lower(), s.label.lower())
    )
    return replace(next(known, ModelSpec(name)), adapter=adapter)


def weight_budget() -> float:
    """The bytes that loaded language models may take together."""
    if chosen := settings().memory_gb:
        return chosen * 1e9 - APP_BYTES
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits) - APP_BYTES


def offered_models() -> list[str]:
    """What visitors may choose: the built-in models that fit, and the operator's own."""
    fitting = [s.name for s in BUILT_IN[1:] if 4 * s.parameters <= weight_budget()]
    added = [model_spec(name).name for name in settings().models]
    return list(dict.fromkeys([DEFAULT_MODEL, *fitting, *added]))
