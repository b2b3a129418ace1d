"""Language models, each loaded once a process and evicted to stay inside the memory budget."""

import gc
import math
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import safe_open
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from ..runtime.cache import uncached
from ..runtime.errors import CutawayError, InputError, ModelError
from ..runtime.settings import settings
from ..runtime.startup import importing
from ..runtime.work import Progress, Work, each_step_in
from .catalogue import ALWAYS_FLOAT32, ModelSpec, model_spec, weight_budget, weight_stamps
from .device import best_device, free_bytes
from .download import ADAPTER_FILES, model_folder
from .language import LanguageModel
from .wrapped import is_wrapped, unwrapped

T = TypeVar("T")

logging.disable_progress_bar()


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


def _dtype(config: Any, halved: bool) -> torch.dtype:
    """The setting's. Without one, a halved model keeps its own 16-bit type, which rounds nothing."""
    if settings().precision != "auto":
        return getattr(torch, settings().precision)
    if not halved:
        return torch.float32
    return torch.float16 if config.dtype == torch.float16 else torch.bfloat16


def _load(spec: ModelSpec, folder: Path, adapter: Path | None, halved: bool) -> LanguageModel:
    dtype = _dtype(AutoConfig.from_pretrained(folder, trust_remote_code=False), halved)
    network, loading = AutoModelForCausalLM.from_pretrained(
        folder,
        dtype=dtype,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if missing := sorted(loading["missing_keys"]):
        raise ModelError(
            f"{spec.name} is not a whole causal language model: it has no weights for {missing[0]}."
        )
    network = _adapted(network, adapter) if adapter else network
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    unpinned = [
        weight_stamps(place) for place in (None if spec.revision else folder, adapter) if place
    ]
    network.to(best_device()).eval().requires_grad_(False)
    identity = (
        f"{spec.name}@{spec.revision}{unpinned or ''}{'' if dtype == torch.float32 else dtype}"
    )
    return LanguageModel(spec, network, tokenizer, identity)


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

    def started() -> Work[T]:
        return (yield from work(LanguageModel(spec, network, tokenizer, spec.identity)))

    return each_step_in(lambda: _borrowed(network), started())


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
        if is_wrapped(name):
            return (yield from _run_wrapped(spec, work))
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
                halved = size > ALWAYS_FLOAT32 and _too_large_for_float32(size, self._budget())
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
