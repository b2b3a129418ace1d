"""Progress and warnings go to standard error, so that standard output holds results alone."""

import sys
import time
from typing import TypeVar

from ..runtime.work import Progress, Work, finish

T = TypeVar("T")


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def with_progress(work: Work[T]) -> T:
    """A terminal gets one line that updates; a log gets a line every few seconds."""
    live = sys.stderr.isatty()
    last = time.monotonic() - (0 if live else 4)

    def report(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= (0.1 if live else 5):
            last = time.monotonic()
            text = progress.text + (
                "" if progress.fraction is None else f" ({progress.fraction:.0%})"
            )
            print(
                f"\r\033[K{text}" if live else text,
                end="" if live else "\n",
                file=sys.stderr,
                flush=True,
            )

    try:
        return finish(work, report)
    finally:
        if live:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
