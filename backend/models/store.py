"""Language models, each loaded once a process and evicted to stay inside the memory budget."""

import gc
import math
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import safe_open
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from ..runtime.errors import CutawayError, InputError, ModelError
from ..runtime.startup import importing
from ..runtime.work import Progress, Work
from .catalogue import ModelSpec, model_spec, weight_budget, weight_stamps
from .device import best_device, free_bytes
from .download import ADAPTER_FILES, model_folder

T = TypeVar("T")

_ALWAYS_FLOAT32 = 1e9
"""Bytes. Halving a smaller model would save too little to be worth its rounding."""

logging.disable_progress_bar()


@dataclass(frozen=True)
class LanguageModel:
    spec: ModelSpec
    network: Any
    """A transformers causal language model: in float32, or in 16 bits where that does not fit."""
    tokenizer: Any
    identity: str
    """Changes whenever the weights may have, so it can key a cache."""

    @cached_property
    def start_id(self) -> int:
        """What opens every raw prompt, since the first position acts as an attention sink."""
        for candidate in (self.tokenizer.get_vocab().get("<|endoftext|>"), *self._special_ids):
            if candidate is not None:
                return candidate
        raise ModelError(f"{self.spec.label} has no start or end token to open a prompt with.")

    @property
    def _special_ids(self) -> tuple[int | None, int | None]:
        return self.tokenizer.bos_token_id, self.tokenizer.eos_token_id

    @property
    def context(self) -> int:
        return getattr(self.network.config, "max_position_embeddings", 2048)

    def tokenize(self, text: str) -> Any:
        """Ids and offsets of `text` as plain text, even where it spells a special token."""
        return self.tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )

    def check_fits(self, tokens: int) -> None:
        if tokens >= self.context:
            raise InputError(
                f"This prompt has {tokens} tokens, and {self.spec.label} has room for "
                f"{self.context} with its answer. Shorten it."
            )


def _float32_bytes(folder: Path) -> int:
    total = 0
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "np") as file:
            total += sum(4 * math.prod(file.get_slice(key).get_shape()) for key in file.keys())  # noqa: SIM118
    return total


def _adapted(network: Any, folder: Path) -> Any:
    from peft import PeftModel

    if missing := [name for name in ADAPTER_FILES if not (folder / name).is_file()]:
        raise ModelError(f"The adapter {folder.name} has no {missing[0]}. Save it with peft.")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Found missing adapter keys")
        return PeftModel.from_pretrained(network, folder).merge_and_unload()


def _load(spec: ModelSpec, folder: Path, adapter: Path | None, halved: bool) -> LanguageModel:
    network, loading = AutoModelForCausalLM.from_pretrained(
        folder,
        dtype="auto" if halved else torch.float32,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if missing := sorted(loading["missing_keys"]):
        raise ModelError(
            f"{spec.name} is not a whole causal language model: it has no weights for {missing[0]}."
        )
    if halved and network.dtype == torch.float32:
        network.bfloat16()
    network = _adapted(network, adapter) if adapter else network
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    unpinned = [
        weight_stamps(place) for place in (None if spec.revision else folder, adapter) if place
    ]
    network.to(best_device()).eval().requires_grad_(False)
    return LanguageModel(spec, network, tokenizer, f"{spec.name}@{spec.revision}{unpinned or ''}")


def _too_large_for_float32(size: int, budget: float) -> bool:
    device = best_device()
    return size > (budget if device.type == "cpu" else 0.8 * free_bytes(device))


class ModelStore:
    def __init__(self, budget: Callable[[], float] = weight_budget) -> None:
        self._budget = budget
        self.most_models = math.inf
        self._loaded: dict[ModelSpec, LanguageModel] = {}
        self._bytes: dict[ModelSpec, int] = {}
        """Least recently used first. A model is counted here before it starts to load."""
        self._users: Counter[ModelSpec] = Counter()
        self._lock = threading.Lock()

    def run(
        self, name: str, work: Callable[[LanguageModel], Work[T]], adapter: str = ""
    ) -> Work[T]:
        """Do `work` with a model, which is not evicted meanwhile."""
        spec = model_spec(name, adapter)
        folder, lora, size = Path(), None, 0
        if not self._claim_loaded(spec):
            folder = yield from model_folder(spec)
            if adapter:
                lora = yield from model_folder(ModelSpec(adapter), ADAPTER_FILES)
            size = _explained(spec, lambda: _float32_bytes(folder))
            while not self._claim_room(spec, size):
                yield Progress("Waiting for another model to finish, to free its memory")
                time.sleep(0.2)
        try:
            if spec not in self._loaded:
                yield Progress(f"Loading {spec.label}")
            if spec not in self._loaded:  # A job that took its turn meanwhile may have loaded it.
                halved = size > _ALWAYS_FLOAT32 and _too_large_for_float32(size, self._budget())
                self._loaded[spec] = _explained(spec, lambda: _load(spec, folder, lora, halved))
            return (yield from work(self._loaded[spec]))
        finally:
            with self._lock:
                self._users[spec] -= 1
                if spec not in self._loaded and not self._users[spec]:
                    del self._bytes[spec]

    def _claim_loaded(self, spec: ModelSpec) -> bool:
        with self._lock:
            if spec in self._loaded:
                self._bytes[spec] = self._bytes.pop(spec)
                self._users[spec] += 1
            return spec in self._loaded

    def _claim_room(self, spec: ModelSpec, size: int) -> bool:
        """Evict idle models until `size` fits. A model may always have the host to itself."""
        with self._lock:
            for other in [other for other in self._bytes if other != spec]:
                if not self._fits(spec, size) and not self._users[other]:
                    del self._bytes[other], self._loaded[other]
                    gc.collect()
            if fits := self._fits(spec, size):
                self._bytes[spec] = size
                self._users[spec] += 1
            return fits

    def _fits(self, spec: ModelSpec, size: int) -> bool:
        others = [taken for other, taken in self._bytes.items() if other != spec]
        room = len(others) < self.most_models and sum(others) + size <= self._budget()
        return room or not others


def _explained(spec: ModelSpec, action: Callable[[], T]) -> T:
    try:
        with importing:
            return action()
    except CutawayError:
        raise
    except Exception as error:
        raise ModelError(
            f"{spec.label} could not be loaded: {' '.join(str(error).split())[:240]} Cutaway needs a "
            "causal language model with safetensors weights, and any adapter must be made for it. "
            "If the files are damaged, delete them from the Hugging Face cache and try again."
        ) from error


language_models = ModelStore()
