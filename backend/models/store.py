"""Language models, each loaded once a process and evicted to stay inside the memory budget."""

import gc
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from transformers.utils import logging

from ..runtime.cache import uncached
from ..runtime.errors import CutawayError, InputError, ModelError
from ..runtime.settings import settings
from ..runtime.startup import importing
from ..runtime.work import Progress, Work, each_step_in
from .catalogue import ALWAYS_FLOAT32, ModelSpec, model_spec, weight_budget
from .device import best_device, free_bytes, usable_bytes
from .download import ADAPTER_FILES, model_folder
from .language import LanguageModel, check_attention
from .loading import float32_bytes
from .loading import load as _load
from .wrapped import is_wrapped, unwrapped

T = TypeVar("T")

_GPU_SHARE = 0.8
"""Of a GPU's memory, for weights. The rest is left for activations."""

logging.disable_progress_bar()


@contextmanager
def _borrowed(network: Any) -> Iterator[None]:
    """Run an owner's network without dropout or the result cache, and leave it in the mode it had."""
    training = [module for module in network.modules() if module.training]
    try:
        for module in training:
            module.training = False
        with uncached():
            yield
    finally:
        for module in training:
            module.training = True


def _run_wrapped(spec: ModelSpec, work: Callable[[LanguageModel], Work[T]]) -> Work[T]:
    if spec.adapter:
        raise InputError(
            "A wrapped model runs as it is, so it takes no adapter. Add the adapter with peft, "
            "and wrap the result."
        )
    network, tokenizer = unwrapped(spec.name)
    check_attention(network.config, spec.label)

    def started() -> Work[T]:
        return (yield from work(LanguageModel(spec, network, tokenizer, spec.identity)))

    return each_step_in(lambda: _borrowed(network), started())


def _device_budget() -> float:
    """The bytes that loaded models may take together, in the memory where they will be."""
    device = best_device()
    if device.type == "cpu":
        return weight_budget()
    on_gpu = _GPU_SHARE * usable_bytes(device)
    return min(on_gpu, weight_budget()) if device.type == "mps" else on_gpu  # A Mac has one memory.


def _in_16_bits(size: float, room: float) -> bool:
    """Whether a model that takes `size` bytes in float32 is to be halved."""
    if settings().precision != "auto":
        return settings().precision != "float32"
    return size > max(ALWAYS_FLOAT32, room)


class ModelStore:
    """The loaded language models. The least recently used is evicted when another needs its memory.

    Each is held under its identity, so a model whose files change is read again.
    """

    def __init__(self, budget: Callable[[], float] = _device_budget) -> None:
        self._budget = budget
        self.most_models = math.inf
        self._loaded: dict[str, LanguageModel] = {}
        self._bytes: dict[str, float] = {}
        """Least recently used first. A model is counted here before it starts to load."""
        self._users: Counter[str] = Counter()
        self._lock = threading.Lock()

    def run(
        self, name: str, work: Callable[[LanguageModel], Work[T]], adapter: str = ""
    ) -> Work[T]:
        """Do `work` with a model, which is not evicted meanwhile."""
        spec = model_spec(name, adapter)
        if is_wrapped(name):
            return (yield from _run_wrapped(spec, work))
        folder, lora, size = Path(), None, 0
        if not self._claim_loaded(key := spec.identity):
            folder = yield from model_folder(spec)
            if adapter:
                lora = yield from model_folder(ModelSpec(spec.adapter), ADAPTER_FILES)
            key = spec.identity  # A download has told which files a branch's name stands for.
            size = _with_load_errors(spec, lambda: float32_bytes(folder))
            held = size / 2 if _in_16_bits(size, self._budget()) else size
            while not self._claim_room(spec, key, held):
                yield Progress("Waiting for another model to finish, to free its memory")
                time.sleep(0.2)
        try:
            if key not in self._loaded:
                yield Progress(f"Loading {spec.label}")
            if key not in self._loaded:  # A job that took its turn meanwhile may have loaded it.
                halved = _in_16_bits(size, self._free_bytes())
                self._loaded[key] = _with_load_errors(
                    spec, lambda: _load(spec, folder, lora, halved)
                )
            return (yield from work(self._loaded[key]))
        finally:
            with self._lock:
                self._users[key] -= 1
                if key not in self._loaded and not self._users[key]:
                    del self._bytes[key]

    def _free_bytes(self) -> float:
        """The bytes free for the next model. A wrapped model, which is not counted, may hold some GPU."""
        device = best_device()
        free = math.inf if device.type == "cpu" else _GPU_SHARE * free_bytes(device)
        return min(self._budget(), free)

    def _claim_loaded(self, key: str) -> bool:
        """Count one more user of the model, if it is loaded, and say whether it was."""
        with self._lock:
            if key in self._loaded:
                self._bytes[key] = self._bytes.pop(key)
                self._users[key] += 1
            return key in self._loaded

    def _claim_room(self, spec: ModelSpec, key: str, size: float) -> bool:
        """Evict idle models until `size` fits, and any earlier version of this one."""
        with self._lock:
            for other in [
                other for other in self._bytes if other != key and not self._users[other]
            ]:
                if self._loaded[other].spec == spec or not self._fits(key, size):
                    del self._bytes[other], self._loaded[other]
                    gc.collect()
            if fits := self._fits(key, size):
                self._bytes[key] = size
                self._users[key] += 1
            return fits

    def _fits(self, key: str, size: float) -> bool:
        """Whether `size` more bytes fit the budget. A model that would be alone always fits."""
        others = [taken for other, taken in self._bytes.items() if other != key]
        room = len(others) < self.most_models and sum(others) + size <= self._budget()
        return room or not others


def _with_load_errors(spec: ModelSpec, action: Callable[[], T]) -> T:
    """Run `action` under the import lock, and turn a library's error into a `ModelError`."""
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
