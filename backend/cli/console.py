"""Progress and warnings go to standard error, so that standard output holds results alone."""

import io
import shutil
import sys
import time
from typing import TypeVar

from ..runtime.work import Progress, Work, finish

T = TypeVar("T")


def use_utf8() -> None:
    """Write UTF-8 everywhere. Redirected output on Windows is otherwise in a code page, with no − or π."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def tell(text: str) -> None:
    """Print a line to standard error, at once."""
    print(text, file=sys.stderr, flush=True)


def _overwrite(text: str) -> None:
    """Replace the terminal's last line. Spaces clear it, since older Windows consoles print escape codes."""
    width = shutil.get_terminal_size().columns - 1
    print(f"\r{text[:width]:{width}}\r", end="", file=sys.stderr, flush=True)


def with_progress(work: Work[T]) -> T:
    """Run `work`, and show its progress: as one changing line in a terminal, or now and then in a log."""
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
