"""Taking turns on Apple's GPU. Two threads that use MPS at once can abort the process."""

import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_gpu, _next_in_line = threading.Lock(), threading.Lock()
_held = ContextVar("held", default=False)


def _may_use_mps() -> bool:
    if platform.system() != "Darwin":
        return False
    from .settings import settings

    return settings().device != "cpu"


@contextmanager
def mps_turn() -> Iterator[None]:
    """Be the only thread that runs a step, on a host where steps may use MPS."""
    if _held.get() or not _may_use_mps():
        yield
        return
    with _next_in_line:  # Without this, a thread that has just had its turn could take the next.
        _gpu.acquire()
    before = _held.set(True)
    try:
        yield
    finally:
        _held.reset(before)
        _gpu.release()
