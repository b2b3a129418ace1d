"""Text files as people save them."""

from pathlib import Path

from charset_normalizer import from_bytes

from .errors import InputError

LARGEST_FILE = 5_000_000


def decoded(data: bytes, name: str) -> str:
    if len(data) > LARGEST_FILE:
        raise InputError(f"{name} is larger than the limit of 5 MB. Split it.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text.")
    return str(text)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(LARGEST_FILE + 1), path.name)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
