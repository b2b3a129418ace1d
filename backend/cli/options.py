"""Options that several commands take."""

import argparse
from pathlib import Path
from typing import Any

from ..runtime.settings import settings


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_checkpoints(option: Any) -> None:
    option(
        "--checkpoints", type=Path, help="where unfinished work is kept (default: the cache folder)"
    )


def checkpoints(arguments: argparse.Namespace) -> Path:
    return arguments.checkpoints or settings().cache_folder / "checkpoints"
