"""Text files as people save them."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from ..runtime.errors import InputError

LARGEST_FILE = 5_000_000


def decoded(data: bytes, name: str) -> str:
    if len(data) > LARGEST_FILE:
        raise InputError(f"{name} is larger than the limit of 5 MB. Split it.")
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(LARGEST_FILE + 1), path.name)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
