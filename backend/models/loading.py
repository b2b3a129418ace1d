"""Reading a language model and its adapter from their folders, or saying why they cannot be used."""

import math
import warnings
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from ..runtime.errors import ModelError
from ..runtime.settings import settings
from .catalogue import ModelSpec
from .device import best_device
from .download import ADAPTER_FILES
from .language import LanguageModel, check_attention
from .stamps import weight_stamps

_VOCABULARIES = ("tokenizer.json", "tekken.json", "*.model", "vocab.*")


def _shapes(path: Path) -> dict[str, list[int]]:
    with safe_open(path, "np") as file:
        return {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118


def float32_bytes(folder: Path) -> int:
    """The memory that the weights in `folder` would take in float32."""
    shapes = (shape for path in folder.glob("*.safetensors") for shape in _shapes(path).values())
    return 4 * sum(map(math.prod, shapes))


def _check_files(spec: ModelSpec, folder: Path) -> None:
    if (folder / ADAPTER_FILES[0]).is_file() and not (folder / "config.json").is_file():
        raise ModelError(
            f"{spec.name} is an adapter, not a model. Give it as the adapter of its base model."
        )
    if not any(folder.glob("*.safetensors")):
        raise ModelError(
            f"{spec.name} has no safetensors weights. Weights in .bin files are pickles, which can "
            "run code, so Cutaway does not open them. If you trust them, load the model with "
            "transformers, and either pass it to cutaway.wrap, or call save_pretrained(FOLDER) on it "
            "and on its tokenizer and give that folder."
        )
    # Transformers would make up an empty tokenizer, which reads every prompt as no tokens.
    if not any(any(folder.glob(pattern)) for pattern in _VOCABULARIES):
        raise ModelError(
            f"{spec.name} has no tokenizer. Save the model's own beside its weights, with "
            "tokenizer.save_pretrained(FOLDER)."
        )


def _dtype(config: Any, halved: bool) -> torch.dtype:
    """The weights' type. Unless the settings choose, a halved model keeps its own 16-bit type."""
    if settings().precision != "auto":
        return getattr(torch, settings().precision)
    if not halved:
        return torch.float32
    return torch.float16 if config.dtype == torch.float16 else torch.bfloat16


def _adapted(network: Any, folder: Path) -> Any:
    """`network` with the adapter in `folder`, merged in only where that changes no number.

    In 16 bits the sum would round most of a small update away. An embedding may be tied to the
    output layer, which a merge would then change too.
    """
    from peft import PeftModel

    if missing := [name for name in ADAPTER_FILES if not (folder / name).is_file()]:
        raise ModelError(f"The adapter {folder.name} has no {missing[0]}. Save it with peft.")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Found missing adapter keys")
        adapted = PeftModel.from_pretrained(network, folder)
    if adapted.active_peft_config.is_prompt_learning:
        raise ModelError(f"The adapter {folder.name} adds virtual tokens. Give a LoRA adapter.")
    placed = {name.replace(".default", "") for name, _ in adapted.named_parameters()}
    if unused := [
        n for n in _shapes(folder / ADAPTER_FILES[1]) if ".lora_A" in n and n not in placed
    ]:
        raise ModelError(
            f"This model has no place for {unused[0]} of the adapter {folder.name}. Any adapter "
            "must be made for it."
        )
    ends = network.get_input_embeddings(), network.get_output_embeddings()
    if network.dtype != torch.float32 or any(hasattr(end, "base_layer") for end in ends):
        return adapted.get_base_model()
    return adapted.merge_and_unload()


def load(spec: ModelSpec, folder: Path, adapter: Path | None, halved: bool) -> LanguageModel:
    """Read a model onto the best device: in 16 bits if `halved`, unless the settings choose."""
    _check_files(spec, folder)
    changeable = (None if spec.pinned else folder, adapter)
    stamps = [weight_stamps(place) for place in changeable if place]
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    check_attention(config, spec.label)
    # The dtype is given here, since casting afterwards would round the rotary frequencies too.
    dtype = _dtype(config, halved)
    network, loading = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    if missing := sorted(loading["missing_keys"]):
        raise ModelError(
            f"{spec.name} is not a whole causal language model: it has no weights for {missing[0]}."
        )
    network = _adapted(network, adapter) if adapter else network
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    network.to(best_device()).eval().requires_grad_(False)
    precision = "" if dtype == torch.float32 else dtype
    identity = f"{spec.name}@{spec.revision}{stamps or ''}{precision}"
    return LanguageModel(spec, network, tokenizer, identity)
