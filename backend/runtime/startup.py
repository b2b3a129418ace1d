"""Importing the heavy libraries: late, so that pages open at once, and one thread at a time."""

import importlib
import sys
import threading

from .work import Progress, Work

importing = threading.RLock()
"""Held to import or to load any model. Transformers imports its parts lazily, so two threads can see
half a module. It also patches its classes while it loads, and two loads at once leave them patched."""
_ready: set[str] = set()


def start(library: str, label: str) -> Work[None]:
    """Import `library` if this is its first use, and report the wait under the name `label`."""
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
    """Whether `start_torch` has finished in this process."""
    return "..models.store" in _ready


def start_torch() -> Work[None]:
    """Import PyTorch and transformers, which takes seconds the first time."""
    return start("..models.store", "PyTorch")
