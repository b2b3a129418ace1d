"""Fetching a model's files from the hub, with progress."""

import json
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import GatedRepoError, HFValidationError, RevisionNotFoundError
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
_ANSWER_SECONDS = 30
"""How long the hub may take to list a model's files. Its own client would wait for ever."""
_STALL_SECONDS = max(120, constants.HF_HUB_DOWNLOAD_TIMEOUT)
"""How long a download may go without a byte."""
_running: dict[ModelSpec, tuple[Future[Any], list[tqdm]]] = {}


def _start(spec: ModelSpec) -> tuple[Future[Any], list[tqdm]]:
    bars: list[tqdm] = []

    class SilentBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options)
            bars.append(self)

        def display(self, *_: Any, **__: Any) -> None:
            """Draw nothing: the counts are reported as `Progress`."""

    future: Future[Any] = Future()

    def fetch() -> None:
        try:
            future.set_result(
                snapshot_download(
                    spec.repository,
                    revision=spec.revision,
                    allow_patterns=_FILES,
                    tqdm_class=SilentBar,
                )
            )
        except Exception as error:
            future.set_exception(error)

    # Not a pool's thread, which would keep the process from ending while the hub hangs.
    threading.Thread(target=fetch, name="download", daemon=True).start()
    return future, bars


def _progress(spec: ModelSpec, bars: list[tqdm]) -> Progress:
    done, total = max(((b.n, b.total) for b in bars if b.unit == "B" and b.total), default=(0, 0))
    if total < 1e6:
        return Progress(f"Downloading {spec.label}")
    text = f"Downloading {spec.label}: {done / 1e6:.0f} of {total / 1e6:.0f} MB"
    return Progress(text, min(done / total, 1))


def _complete_folder(spec: ModelSpec, needed: Sequence[str]) -> Path | None:
    """The model's folder in the hub's cache, if it has every `needed` file, whole or in shards."""
    if (folder := spec.local_folder(needed[0])) is None:
        return None

    def present(name: str) -> bool:
        if (index := folder / f"{name}.index.json").is_file():
            return all(map(present, set(json.loads(index.read_bytes())["weight_map"].values())))
        return (folder / name).is_file()

    return folder if all(map(present, needed)) else None


def _downloaded(spec: ModelSpec) -> Work[Path]:
    if spec not in _running:
        _running[spec] = _start(spec)
    future, bars = _running[spec]
    counts, changed = list[float](), time.monotonic()
    while not wait([future], timeout=0.2).done:
        if counts != (counts := [bar.n for bar in bars]):
            changed = time.monotonic()
        if time.monotonic() - changed > (limit := _STALL_SECONDS if bars else _ANSWER_SECONDS):
            _running.pop(spec, None)
            raise ModelError(
                f"The hub sent nothing of {spec.name} for {limit:g} seconds. Check the network "
                "connection, then try again. HF_HUB_OFFLINE=1 uses only what is on this machine."
            )
        yield _progress(spec, bars)
    _running.pop(spec, None)
    return Path(future.result())


def model_folder(spec: ModelSpec, needed: Sequence[str] = MODEL_FILES) -> Work[Path]:
    """Where the model's files are. Makes no request if the `needed` ones are already on this machine."""
    if os.path.isdir(spec.name):
        return Path(spec.name)
    try:
        return _complete_folder(spec, needed) or (yield from _downloaded(spec))
    except ModelError:
        raise
    except HFValidationError as error:
        raise ModelError(
            f"{spec.name} is neither a folder on this machine nor a hub name such as "
            "openai-community/gpt2. Check the path."
        ) from error
    except GatedRepoError as error:
        raise ModelError(
            f"{spec.repository} is gated. Ask for access on its page on the Hugging Face hub, and "
            "then run `hf auth login` or set HF_TOKEN."
        ) from error
    except RevisionNotFoundError as error:
        raise ModelError(
            f"{spec.repository} has no revision {spec.revision!r}. Its page on the Hugging Face hub "
            "lists its branches and tags, under Files."
        ) from error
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
