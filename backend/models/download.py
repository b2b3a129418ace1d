"""Fetching a model's files from the hub, with progress."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download, try_to_load_from_cache
from tqdm import tqdm

from ..runtime.errors import ModelError
from ..runtime.work import Progress, Work
from .catalogue import ModelSpec, model_spec
from .wrapped import is_wrapped

_FILES = [
    *("config.json", "generation_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("tokenizer*", "vocab.json", "merges.txt", "chat_template.jinja"),
    *("model*.safetensors", "model.safetensors.index.json"),
    *("adapter_config.json", "adapter_model.safetensors"),
]
MODEL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
_downloader = ThreadPoolExecutor(thread_name_prefix="download")
_running: dict[ModelSpec, tuple[Future[Any], list[tqdm]]] = {}


def _start(spec: ModelSpec) -> tuple[Future[Any], list[tqdm]]:
    bars: list[tqdm] = []

    class SilentBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options)
            bars.append(self)

        def display(self, *_: Any, **__: Any) -> None:
            """Draw nothing: the counts are reported as `Progress`."""

    fetch = partial(snapshot_download, revision=spec.revision, tqdm_class=SilentBar)
    return _downloader.submit(fetch, spec.name, allow_patterns=_FILES), bars


def _progress(spec: ModelSpec, bars: list[tqdm]) -> Progress:
    done, total = max(((b.n, b.total) for b in bars if b.unit == "B" and b.total), default=(0, 0))
    if total < 1e6:
        return Progress(f"Downloading {spec.label}")
    text = f"Downloading {spec.label}: {done / 1e6:.0f} of {total / 1e6:.0f} MB"
    return Progress(text, min(done / total, 1))


def model_folder(spec: ModelSpec, needed: Sequence[str] = MODEL_FILES) -> Work[Path]:
    """Where the model's files are. Makes no request if the `needed` ones are already on this machine."""
    if Path(spec.name).is_dir():
        return Path(spec.name)
    try:
        found = [try_to_load_from_cache(spec.name, f, revision=spec.revision) for f in needed]
        if all(isinstance(path, str) for path in found):
            return Path(str(found[0])).parent
        if spec not in _running:
            _running[spec] = _start(spec)
        future, bars = _running[spec]
        while not wait([future], timeout=0.2).done:
            yield _progress(spec, bars)
        _running.pop(spec, None)
        return Path(future.result())
    except Exception as error:
        raise ModelError(
            f"{spec.name} could not be downloaded ({type(error).__name__}). Check the name, the "
            "network connection and the free disk space, then try again. A private model needs "
            "HF_TOKEN; a model on this machine can be named by its folder."
        ) from error


def fetch_unpinned(spec: ModelSpec) -> Work[None]:
    """Download what `spec.identity` needs: a hub name with no commit means whichever one arrives."""
    if not spec.pinned and not is_wrapped(spec.name):
        yield from model_folder(spec)
    if spec.adapter:
        yield from model_folder(model_spec(spec.adapter), ADAPTER_FILES)
