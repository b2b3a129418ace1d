"""Progress and warnings go to standard error, so that standard output holds results alone."""

import sys
import time
from typing import TypeVar

from ..runtime.work import Progress, Work, finish

T = TypeVar("T")


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _overwrite(text: str) -> None:
    print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def with_progress(work: Work[T]) -> T:
    """A terminal gets one line that updates; a log gets a line every few seconds."""
    live = sys.stderr.isatty()
    last = time.monotonic() - (0 if live else 4)

    def report(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= (0.1 if live else 5):
            last = time.monotonic()
            share = "" if progress.fraction is None else f" ({progress.fraction:.0%})"
            if live:
                _overwrite(progress.text + share)
            else:
                tell(progress.text + share)

    try:
        return finish(work, report)
    finally:
        if live:
            _overwrite("")
