"""Reading the templates of training and test text from `assets/templates/`."""

import tomllib
from functools import cache
from typing import Any

from ...runtime.paths import ASSETS

FOLDER = ASSETS / "templates"


def _split(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _split(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return tuple(map(_split, value))
    return tuple(value.splitlines()) if isinstance(value, str) and "\n" in value else value


def table(name: str) -> dict[str, Any]:
    """A TOML file, with each block of text as a tuple of its lines."""
    return _split(tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8")))


@cache
def rows(pattern: str) -> tuple[str, ...]:
    """The lines of the text files that match `pattern`."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob(pattern)))
    return tuple(line for text in texts for line in text.splitlines() if line.strip())
