"""Importing the heavy libraries: late, so that pages open at once, and one thread at a time."""

import importlib
import sys
import threading

from .work import Progress, Work

importing = threading.RLock()
"""Transformers imports its parts lazily, and two threads doing so at once can see half a module."""
_ready: set[str] = set()


def start(library: str, label: str) -> Work[None]:
    if library not in _ready:
        yield Progress(f"Starting {label}")
        with importing:
            # An import hogs the interpreter for seconds, just as the browser asks for its scripts.
            usual = sys.getswitchinterval()
            sys.setswitchinterval(2e-4)
            try:
                importlib.import_module(library, __package__)
            finally:
                sys.setswitchinterval(usual)
        _ready.add(library)


def torch_started() -> bool:
    return ".models" in _ready


def start_torch() -> Work[None]:
    return start(".models", "PyTorch")
