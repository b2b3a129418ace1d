"""One-step stories built from parts, from `assets/templates/scenes.toml`."""

from dataclasses import dataclass

from .templates import table


@dataclass(frozen=True)
class Genre:
    slots: tuple[str, ...]
    scenes: tuple[str, ...]
    """Each holds a value for every slot, between commas."""
    schemas: tuple[str, ...]


GENRES = {
    Genre(genre["slots"], genre["scenes"], genre["schemas"]): genre["weight"]
    for genre in table("scenes")["genres"]
}
"""Each with how often it is drawn."""
