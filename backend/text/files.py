"""Text files as people save them."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from ..runtime.errors import InputError

LARGEST_FILE = 5_000_000


def decoded(data: bytes, name: str) -> str:
    """The text of a file called `name`, in UTF-8, UTF-16 or Windows-1252. A large one is refused."""
    if len(data) > LARGEST_FILE:
        raise InputError(f"{name} is larger than the limit of 5 MB. Split it.")
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    """The text of the file at `path`, in whichever encoding `decoded` finds."""
    try:
        with path.open("rb") as file:
            return decoded(file.read(LARGEST_FILE + 1), path.name)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
